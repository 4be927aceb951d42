"""Declares the diagnostics about training on a Dask cluster."""

from modelbuilder.diagnostics.entry import error, note, warning

_ADDRESS, _WORKER = {"address": "tcp://10.0.0.5:8786"}, {"worker": "tcp://10.0.0.6:40211"}

DASK_MISSING = error(
    "cluster-needs-dask",
    "Dask is not installed",
    "Training on a cluster needs Dask, which is not installed with this copy of Model Builder.",
    'Run "python -m pip install distributed" where Model Builder is installed, or train without a cluster.',
    'Dask is the optional extra "cluster". The desktop bundle does not have it, so use a copy that runs from Python.',
)
SCHEDULER_UNREACHABLE = error(
    "cluster-unreachable",
    "The cluster could not be reached",
    "No Dask scheduler answered at {address:quoted}.",
    'Start one with "dask scheduler", and give the address that it prints. Or train without a cluster.',
    "The scheduler has 3 seconds to answer, and none of your data has been sent by then. A firewall may be in the "
    "way, or the scheduler may expect TLS, for which the address begins with tls://.",
    _ADDRESS,
)
TLS_FAILED = SCHEDULER_UNREACHABLE.variant(
    message="No secure connection could be made to a Dask scheduler at {address:quoted}.",
    help="Check that it is running, and that Dask's configuration on this computer names the certificate authority, "
    "and a certificate and key for the client.",
    example={"address": "tls://10.0.0.5:8786"},
)
ADDRESS_MALFORMED = SCHEDULER_UNREACHABLE.variant(
    message="{address:quoted} is not the address of a Dask scheduler.",
    help='Give the address that "dask scheduler" prints, such as tcp://10.0.0.5:8786 or tls://10.0.0.5:8786.',
    example={"address": "http://10.0.0.5:8787/status"},
)
NO_WORKERS = error(
    "cluster-empty",
    "The cluster has no workers",
    "The scheduler at {address:quoted} has no workers.",
    'Run "dask worker" with that address on each computer that is to help, and train again.',
    "A run needs one worker to start, and does not wait for it. Others may join later.",
    _ADDRESS,
)
OTHER_VERSION = warning(
    "cluster-version",
    "A worker has another version",
    "The worker {worker:quoted} has {theirs} of Model Builder, and this is version {ours}, so it cannot take part.",
    "Install this version where that worker runs, and start the worker again.",
    "Another version may read the arrays or write its weights differently. Such a worker gets none of your data. "
    "The run goes on with the others, and does not start if there are none.",
    _WORKER | {"theirs": "version 1.0.0", "ours": "1.1.0"},
)
OTHER_CODE = OTHER_VERSION.variant(
    message="The worker {worker:quoted} has version {version} of Model Builder too, but its code differs from this "
    "copy's, so it cannot take part.",
    help="Install the same release or commit on both computers, and start the worker again.",
    example=_WORKER | {"version": "1.1.0"},
)
WORKER_LOST = warning(
    "cluster-worker-lost",
    "A worker was lost",
    "The worker {worker:quoted} stopped answering, or could not keep the run's files.",
    "No finished trial was lost. Check that computer's connection, memory and free disk space.",
    "A worker that ends, or is silent for 15 seconds, costs only the trials that it was running. The search "
    "goes on with the other workers or, if none is left, on this computer.",
    _WORKER,
)
CLUSTER_LOST = WORKER_LOST.variant(
    title="The cluster was lost",
    message="No worker of the cluster was left, so the run went on with this computer's cores.",
    help="No finished trial was lost. Check the scheduler and its workers, and train longer to make up the time.",
    example={},
)
WORKER_LACKS_TRAINER = warning(
    "cluster-trainer-unavailable",
    "A worker could not load a trainer",
    "On the worker {worker:quoted}: {reason}",
    'Its trials ran elsewhere. Run "modelbuilder doctor" where that worker runs, to see how to mend it.',
    "A library is missing or damaged on that worker, or crashes there. The trainer runs on the other workers or, if "
    "none can load it, on this computer.",
    _WORKER | {"reason": "The boosting trainer could not load lightgbm: No module named 'lightgbm'."},
)
CLUSTER_IN_USE = note(
    "cluster-in-use",
    "Training on a cluster",
    "This run's trials go to {count:# worker|# workers}, with {cores:# core|# cores} in all.",
    "The workers delete their copies of the data when the run ends. The project does not remember the cluster.",
    "A cluster is used only when it is named for that run, so a project never sends its data anywhere by itself.",
    {"count": 2, "cores": 16},
)
WORKERS_JOINED = CLUSTER_IN_USE.variant(
    title="The cluster grew",
    message="Workers that joined the cluster during the run were taken in too.",
    example={},
)
TRAINERS_STAY_HERE = note(
    "cluster-not-used",
    "Some training stays on this computer",
    "The {count:trainer|trainers} {trainers:quoted} {count:reads|read} files on this computer, and so cannot use the "
    "cluster.",
    "Nothing needs doing. To train on a faster computer, run Model Builder there.",
    "Pictures are not sent to a cluster, and nor is a pretrained forecaster. Their trials run here, as they would "
    "without a cluster.",
    {"count": 1, "trainers": ["pretrained"]},
)
