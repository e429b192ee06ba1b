# The main experiment of the paper (section IV, Table III): 120 trainings on a GPU cluster.
#   snakemake --profile slurm --configfile config/paper.yaml
# docs/cluster.md says where the data and the gated models come from, and what differs from the paper.
seed: 0
repeats: 10

datasets:
  - {name: hc3, hub: Hello-SimpleAI/HC3, hub_file: all.jsonl, limit: 4000}
  - {name: wild, file: data/instinwild_en.json, limit: 4000}

# Needs MODELSHIELD_VICTIM_KEY. A dry run states the requests; a Hub name runs on your GPUs instead.
victim:
  model: "https://api.openai.com/v1#gpt-3.5-turbo"
  draws: 2
  max_new_tokens: 512

# For each of the 40 victim jobs, which need 8,000 requests at most before redraws.
api: {max_requests: 24000}

schemes:
  - {name: self-watermark}

# Table III fixes ten epochs for Mistral alone. For the other two it refers to a sweep of epochs:
# add `save_epochs: [1, 2, 5]` to a student to judge those as well, from the same training.
students:
  - name: gpt2-large
    model: openai-community/gpt2-large
    method: full
    learning_rate: 1.0e-5
    <<: &table-iii {batch_size: 1, max_length: 1024, warmup_steps: 10, epochs: 10}
  - name: llama-2-7b
    model: meta-llama/Llama-2-7b-hf
    method: full
    learning_rate: 2.0e-5
    <<: *table-iii
  - name: mistral-7b
    model: mistralai/Mistral-7B-v0.1
    method: lora
    lora: {rank: 16, alpha: 32, dropout: 0.05}
    learning_rate: 2.0e-5
    <<: *table-iii

attacks: []

probe:
  answers: 1
  max_new_tokens: 512

detection:
  threshold: {value: 0.11}

# The students would fill more than a terabyte.
keep_weights: false
