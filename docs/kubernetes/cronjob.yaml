apiVersion: batch/v1
kind: CronJob
metadata:
  name: topiclens
spec:
  schedule: "17 * * * *"
  # A shard must not run beside an earlier run of itself, or beside another number of shards.
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      completionMode: Indexed
      completions: 3 # N. Change it together with --shard below.
      parallelism: 3
      # A shard that fails stops no other, and is tried again by the next run.
      backoffLimitPerIndex: 0
      activeDeadlineSeconds: 3300
      template:
        metadata:
          labels:
            app.kubernetes.io/name: topiclens
            app.kubernetes.io/component: ingest
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: ingest
              image: registry.example.com/topiclens:latest
              args:
                - ingest
                - -c
                - /etc/topiclens/recipe.yml
                - --shard=$(JOB_COMPLETION_INDEX)/3
                - --no-history
              envFrom:
                - secretRef: {name: topiclens}
              resources:
                requests: {cpu: "1", memory: 256Mi}
                limits: {memory: 1Gi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: recipe, mountPath: /etc/topiclens, readOnly: true}
                - {name: tmp, mountPath: /tmp}
          volumes:
            - name: recipe
              configMap: {name: topiclens}
            - name: tmp
              emptyDir: {}
