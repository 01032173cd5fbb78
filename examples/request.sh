#!/bin/sh
# Two calls with curl. Start `thzbeam serve`, then run: sh examples/request.sh [URL]
set -eu
url=${1:-http://127.0.0.1:8000}

post() {
    curl --silent --show-error --fail-with-body --noproxy 127.0.0.1 \
        --header 'Content-Type: application/json' --data "$2" "$url$1"
    echo
}

# With nothing measured yet, the answer lists the probes to start with.
post /airy/candidates '{"probe_set": "compact"}'

# The two first-layer powers at each end give a beam pair, and the probes that would confirm it.
post /umimo/beampair '{
    "profile": "umimo-256",
    "tx_power_db": [-63.8486, -57.9921],
    "rx_power_db": [-57.4256, -67.1900],
    "power_step_db": 0
}'
