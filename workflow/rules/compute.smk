# A job is named for its rule, its number and its settings, as in train-0002-ramp-V2..step-V1.
# It adds a file to the store for each batch that it finishes, and then writes its marker.


# Write each job's manifest of tasks, from the study and the store as they were when the run started.
rule plan:
    output:
        [files.manifest(job) for job in launch.jobs],
        files.jobs_file,
    log:
        files.log("plan"),
    benchmark:
        files.benchmark("plan")
    localrule: True
    params:
        step=launch.command,
    shell:
        "{params.step:q} plan > {log:q} 2>&1"


# Solve (7) on the true laws, for some settings and values of λ.
rule population:
    input:
        launch.needs,
        manifest=files.manifest("{job}"),
    output:
        files.done("{job}"),
    log:
        files.log("{job}"),
    benchmark:
        files.benchmark("{job}")
    wildcard_constraints:
        job="population-.+",
    priority: 2
    resources:
        mem_mb=launch.requests["mem_mb"],
        runtime=launch.requests["runtime"],
        slurm_partition=launch.requests["slurm_partition"],
        gpu=launch.requests["gpu"],
        gres=launch.requests["gres"],
        gpu_model=launch.requests["gpu_model"],
    params:
        step=launch.command,
    shell:
        "{params.step:q} {wildcards.job} > {log:q} 2>&1"


# Fit (8) and (9) to samples, starting from the generators of the population jobs that it needs.
use rule population as train with:
    wildcard_constraints:
        job="train-.+",
    priority: 1


# Measure the samples' complexities and deviations.
use rule population as measure with:
    wildcard_constraints:
        job="measure-.+",
    priority: 0
