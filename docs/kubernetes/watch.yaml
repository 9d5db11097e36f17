apiVersion: apps/v1
kind: Deployment
metadata:
  name: topiclens
spec:
  # Two watches of one recipe would write the same datasets and the same checkpoint.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: topiclens
      app.kubernetes.io/component: watch
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: watch
          image: registry.example.com/topiclens:latest
          args:
            - watch
            - -c
            - /etc/topiclens/recipe.yml
            - --no-history
            - --enable-monitoring
            - --monitoring-port=8000
          envFrom:
            - secretRef: {name: topiclens}
          ports:
            - {name: metrics, containerPort: 8000}
          # /healthz also fails while Kafka or DataHub is down, which no restart mends.
          livenessProbe:
            httpGet: {path: /metrics, port: metrics}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /healthz, port: metrics}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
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
