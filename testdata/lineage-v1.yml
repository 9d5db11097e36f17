version: 1
jobs:
  - name: enrich
    platform: flink
    description: Adds the customer's city.
    consumer_groups: [enrich-group]
    inputs:
      - orders
      - {platform: postgres, name: crm.public.customers}
    filter: total > 0
    aggregation: by city
    outputs:
      - topic: totals
        fields:
          city: crm.public.customers:city
          sum: {from: "orders:total", transform: SUM(total)}
