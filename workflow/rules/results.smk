# These train nothing, and so are all that runs after a change to bounds, delta or constants. Each replaces its
# product once the new one is whole. A new run is planned whenever the content of the study or of those has changed.


# Assemble sweep.nc from the store, and audit every claim.
rule aggregate:
    input:
        launch.outputs_of(*launch.jobs),
        files.jobs_file,
    output:
        files.done("aggregate"),
    log:
        files.log("aggregate"),
    benchmark:
        files.benchmark("aggregate")
    localrule: True
    params:
        step=launch.command,
    shell:
        "{params.step:q} aggregate > {log:q} 2>&1"


# Draw reports/NAME from sweep.nc. The declared folder holds links to it, for `snakemake --report`.
rule report:
    input:
        files.done("aggregate"),
    output:
        report(
            directory(files.links),
            patterns=["{file}.pdf", "{file}.html"],
            caption="../report/file.rst",
            category="Report",
        ),
    log:
        files.log("report"),
    benchmark:
        files.benchmark("report")
    localrule: True
    threads: 8
    params:
        step=launch.command,
        name=lambda wildcards: launch.study.config.name,
    shell:
        "{params.step:q} report {threads} > {log:q} 2>&1"
