// Asking again and again.

/**
 * Run `job(signal)` every `everyS()` seconds, never two at once. A slow one is given `rest` times its own length
 * to spare the server. `hurry` abandons a run and starts the next.
 */
export function poll(job, everyS, rest = 0) {
  let running;
  let timer;

  function stop() {
    running?.abort();
    clearTimeout(timer);
  }

  async function refreshNow() {
    stop();
    const { signal } = (running = new AbortController());
    const began = performance.now();
    await job(signal).catch(reportError);
    const took = performance.now() - began;
    const wait = Math.max(1000 * everyS() - took, rest * took);
    if (!signal.aborted && wait < Infinity) timer = setTimeout(refreshNow, wait);
  }

  return { refreshNow, stop };
}
