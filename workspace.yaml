load_from:
  - python_module:
      module_name: identity_assets.definitions
      location_name: identity_assets
