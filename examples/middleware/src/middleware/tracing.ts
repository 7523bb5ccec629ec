// Needs @opentelemetry/api, sdk-trace-node and exporter-trace-otlp-http. The span joins the client's
// trace, from `traceparent` in `_meta` or else the headers, and goes to OTEL_EXPORTER_OTLP_ENDPOINT.
// As a service, the provider sends its last spans before the server ends.
import { propagation, ROOT_CONTEXT, SpanKind, SpanStatusCode } from '@opentelemetry/api';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { BatchSpanProcessor, NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { defineMiddleware, defineService } from '../mcp/index.ts';

const telemetry = defineService({
  start() {
    const spanProcessors = [new BatchSpanProcessor(new OTLPTraceExporter())];
    const provider = new NodeTracerProvider({ spanProcessors });
    provider.register();
    return provider;
  },
  stop: (provider) => provider.shutdown(),
});

export const tracing = defineMiddleware(async ({ method, name, headers, meta }, next) => {
  const tracer = (await telemetry.get()).getTracer('mcp');
  const parent = propagation.extract(ROOT_CONTEXT, { ...headers, ...meta });
  const options = { kind: SpanKind.SERVER };
  return tracer.startActiveSpan(`${method} ${name}`, options, parent, async (span) => {
    try {
      return await next();
    } catch (error) {
      span.setStatus({ code: SpanStatusCode.ERROR });
      throw error;
    } finally {
      span.end();
    }
  });
});
