# Who owns what.
version: 1
topics:
  rides.trips:
    description: "One record for each ride: Größe, $5"
    owners: [ana, "group:rides"]

  # Kept for the auditors.
  billing.ledger:
    description: Postings.
    owners:
      - group:finance
