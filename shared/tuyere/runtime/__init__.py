"""What every process needs: supervised workers, retries, logs and health checks."""
