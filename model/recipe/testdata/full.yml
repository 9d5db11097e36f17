pipeline_name: shop
source:
  type: kafka
  config:
    env: dev
    platform_instance: eu
    connection:
      bootstrap: ${BROKERS}
      schema_registry_url: https://registry.test/api/
      schema_registry_config:
        basic.auth.user.info: key:hunter2
      consumer_config:
        security.protocol: SASL_SSL
        session.timeout.ms: 10000
        enable.ssl.certificate.verification: false
    topic_patterns:
      allow: ['shop\.']
      deny: ['.*\.dlq$']
    domain:
      urn:li:domain:sales: {allow: ['.*orders']}
      billing: {allow: ['.*invoices']}
    meta_mapping:
      owner: {match: '^(.*)@', operation: add_owner, config: {owner_type: group}}
      has_pii: {match: true, operation: add_tag, config: {tag: personal}}
    external_url_base: https://console.test/topics//
    schema_resolution: {enabled: true, sample_timeout_seconds: 2.5}
    profiling: {enabled: true, sample_size: 1000}
    personal_data: {tag: true, ignore: [order.ip]}
    stateful_ingestion:
      enabled: true
      state_provider: {type: file, config: {filename: state.json}}
transformers:
  - type: simple_add_dataset_tags
    config: {tag_urns: ['urn:li:tag:kafka']}
  - type: simple_remove_dataset_ownership
sink:
  type: datahub-rest
  config: {server: 'http://gms.test:8080/', token: hunter2, mode: sync}
