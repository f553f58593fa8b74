#!/bin/sh
# keep_ptxas_report.sh FILE COMMAND...: runs nvcc, and moves its report of each kernel's resources to FILE.
report=$1
shift
"$@" 2>"$report"
status=$?
grep -v -e '^ptxas info' -e 'bytes stack frame' "$report" >&2
exit $status
