"""`python -m keenmeans.cli`."""

import sys

from keenmeans.cli import main

sys.exit(main())
