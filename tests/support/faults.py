"""Real faults for a child process, to pass as `preexec_fn`."""

import ctypes
import os

if os.name != "nt":
    import resource

_PR_CAPBSET_DROP, _CAP_DAC_OVERRIDE, _CAP_DAC_READ_SEARCH = 24, 1, 2


def obey_permissions():
    """Root may read and write anything, unless it gives that up."""
    if os.geteuid() == 0:
        for capability in (_CAP_DAC_OVERRIDE, _CAP_DAC_READ_SEARCH):
            assert ctypes.CDLL(None).prctl(_PR_CAPBSET_DROP, capability, 0, 0, 0) == 0


def full_disk():
    """Writes fail once a file has 100 kB."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))


def little_memory():
    resource.setrlimit(resource.RLIMIT_AS, (512 << 20, 512 << 20))


C_LOCALE = {"LC_ALL": "C"}
# Windows cannot cap the memory this way, but the limits hold there too.
in_little_memory = {} if os.name == "nt" else {"preexec_fn": little_memory}
