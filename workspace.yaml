load_from:
  - python_module: recsys_assets.definitions
