import os

# As the command line does, since tests fork after using NumPy.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
