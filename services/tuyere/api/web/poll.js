/**
 * Run `job(signal)` every `intervalS()` seconds, never two at once. To spare a slow server, the pause after a run is
 * at least `idleFactor` times its length. `runNow` starts the polling, or aborts the current run and starts the next.
 */
export function createPoller(job, intervalS, idleFactor = 0) {
  let controller;
  let timer;

  function stop() {
    controller?.abort();
    clearTimeout(timer);
  }

  async function runNow() {
    stop();
    controller = new AbortController();
    const { signal } = controller;
    const startedAt = performance.now();
    await job(signal).catch(reportError);
    const elapsedMs = performance.now() - startedAt;
    const waitMs = Math.max(1000 * intervalS() - elapsedMs, idleFactor * elapsedMs);
    if (!signal.aborted && waitMs < Infinity) timer = setTimeout(runNow, waitMs);
  }

  return { runNow, stop };
}
