/** Add the CSRF token to a change. It is fetched each time, because another tab may have signed in again. */
async function requestInterceptor(request) {
  if ((request.method ?? "GET") !== "GET") {
    const { csrf } = await (await fetch("/api/v1/session")).json();
    if (csrf) request.headers["X-CSRF-Token"] = csrf;
  }
  return request;
}

// Without `validatorUrl: null`, Swagger UI may send the schema's address to its makers.
SwaggerUIBundle({ url: "/api/v1/openapi.json", dom_id: "#docs", validatorUrl: null, requestInterceptor });
