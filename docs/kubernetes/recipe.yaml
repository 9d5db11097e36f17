# The recipe of cronjob.yaml and watch.yaml. Its variables come from the Secret "topiclens".
apiVersion: v1
kind: ConfigMap
metadata:
  name: topiclens
data:
  recipe.yml: |
    pipeline_name: kafka
    source:
      type: kafka
      config:
        connection:
          bootstrap: ${KAFKA_BOOTSTRAP}
          schema_registry_url: ${SCHEMA_REGISTRY_URL}
        schema_resolution: {enabled: true}
        profiling: {enabled: true}
        stateful_ingestion: {enabled: true}
    sink:
      type: datahub-rest
      config:
        server: ${DATAHUB_GMS_URL}
        token: ${DATAHUB_GMS_TOKEN}
