#!/bin/bash
# Hands over to ClickBench's driver, which calls the scripts beside this one.

export BENCH_DOWNLOAD_SCRIPT=download-hits-parquet-single
# tsdb runs as a new process for each query, so there is no server to restart
# or to share among the clients of the concurrency test.
export BENCH_RESTARTABLE=no
export BENCH_CONCURRENT_DURATION=0

exec ../lib/benchmark-common.sh
