"""`python -m backend` is the `cutaway` command, in a checkout."""

import sys

from .cli.main import main

sys.exit(main())
