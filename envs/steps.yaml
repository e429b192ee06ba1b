# For sites without Apptainer. The workflow adds a `pip:` list to this, from the dependencies in
# pyproject.toml at the versions in requirements.lock, and supplies ModelShield's own code.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
