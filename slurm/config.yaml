# The profile of `snakemake --profile slurm`. docs/cluster.md explains it.

# Your site. Nothing below this block should need changing.
default-resources:
  # slurm_account: my-project
  # gpu_partition: gpu     # for jobs with a GPU; without it, slurm_partition
  # slurm_partition: cpu   # for other jobs; without it, the cluster's default
  # gpu_type: a100         # as `sinfo -o %G` names it; without it, any
  gpus_per_node: 4         # 0 runs the model steps on CPUs
  gpu_memory_gb: 80
  cpus_per_job: 8
  max_runtime: 1440        # the partition's time limit, in minutes

executor: slurm
software-deployment-method: [apptainer]
jobs: 32
# Downloads, requests to APIs and cheap steps run where Snakemake does.
local-cores: 2

# Each retry asks for more, and resumes where the last attempt stopped.
retries: 3
# A job that is pre-empted, or whose node fails, goes back into the queue.
slurm-requeue: true
keep-going: true
rerun-incomplete: true
latency-wait: 60
