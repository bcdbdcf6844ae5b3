"""Runs a command, and adopts the processes that it orphans.

A sandbox's first process outlives its parent, so the processor time of all that ran in it would otherwise be
counted for no process below this one.
"""
import ctypes
import os
import sys

PR_SET_CHILD_SUBREAPER = 36

if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
    sys.exit("This system cannot adopt processes.")
os.environ["REPOTRIAL_TEST_ADOPTER"] = str(os.getpid())
command = os.spawnvp(os.P_NOWAIT, sys.argv[1], sys.argv[1:])
while True:
    ended, status = os.wait()
    if ended == command:
        sys.exit(1 if status else 0)
