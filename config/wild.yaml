# The paper's size: all of its WILD questions, with the imitation, legitimate and base models.
#   make run ARGS="--configfile config/wild.yaml"
# docs/results.md says where the file comes from.
seed: 0

datasets:
  - {name: wild, file: data/instinwild_en.json}

students:
  - {name: distilgpt2, model: distilbert/distilgpt2, epochs: 1, learning_rate: 3.0e-4}

attacks: []

probe: {answers: 1}
