"""How work runs: kernels, threads, the GPU and the cluster. Nothing here knows about shops."""
