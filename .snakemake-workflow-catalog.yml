usage:
  mandatory-flags:
    desc: >-
      Install the modelshield package beside Snakemake first: the workflow imports it.
      On a SLURM cluster, add `--profile slurm`.
  software-stack-deployment:
    conda: true
    singularity: true
    singularity+conda: false
  report: true
