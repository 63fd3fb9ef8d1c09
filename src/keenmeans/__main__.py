"""`python -m keenmeans`."""

import sys

from keenmeans.cli import main

sys.exit(main())
