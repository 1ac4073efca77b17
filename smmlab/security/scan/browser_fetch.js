// What Chromium and Firefox both run. A page's body is hashed, and is never rendered or run.

async function fetchPages(report) {
  report("fetching pages");
  for (const url of URLS) {
    const request = new AbortController();
    const timer = setTimeout(() => request.abort(), SECONDS * 1000);
    const result = await fetchPage(url, request.signal).catch(() => ({
      error: request.signal.aborted ? `no page came within ${SECONDS} s` : causeOf(url),
    }));
    clearTimeout(timer);
    report(`fetched: ${JSON.stringify(result)}`);
  }
}

async function fetchPage(url, signal) {
  const response = await fetch(url, { cache: "no-store", credentials: "omit", signal });
  if (response.status != 200) return { error: `status ${response.status}` };
  const chunks = [];
  let size = 0;
  for await (const chunk of response.body) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > LARGEST_BYTES) break;
  }
  const digest = await crypto.subtle.digest("SHA-256", await new Blob(chunks).arrayBuffer());
  const digits = Array.from(new Uint8Array(digest), byte => byte.toString(16).padStart(2, "0"));
  return { sha256: digits.join("") };
}
