# Clusters of the data platform.
version: 1
clusters:
  local:
    bootstrap: localhost:9092
    registry: http://localhost:8081
    sink: out.json
  prod: # take care
    recipe: recipes/prod.yml
    properties_file: ~/client.properties
    properties:
      sasl.password: ${PROD_PASSWORD}
      sasl.username: 'reader'
    sink: https://datahub.example.com/api/gms
    sink_token: ${DATAHUB_TOKEN:-none}
    colour: red
