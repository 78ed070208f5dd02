# The schema is read from the running server, by standard introspection.
schema:
  - ${TAILBOARD_URL}/graphql:
      headers:
        Authorization: Bearer ${TAILBOARD_TOKEN}
documents: "*.graphql"
generates:
  generated/:
    preset: client
    presetConfig:
      fragmentMasking: false
    config:
      documentMode: string
