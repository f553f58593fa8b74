"""Times SciPy's mmread on a file, and then the conversion to compressed rows that Linden's time includes."""

import json
import sys
import time

import scipy
import scipy.io
import scipy.sparse.linalg

start = time.perf_counter()
triplets = scipy.io.mmread(sys.argv[1])
read = time.perf_counter()
rows = triplets.tocsr()
converted = time.perf_counter()
report = {"read": read - start, "to_rows": converted - start, "version": scipy.__version__}
print(json.dumps(report | {"nonzeros": rows.nnz, "frobenius_norm": scipy.sparse.linalg.norm(rows)}))
