"""Triton kernels. Only `keenmeans.backends.gpu` imports them."""
