// usage: otlp FILE
// Takes OTLP/JSON through OpenTelemetry's own protocol buffers and back, fails if anything was lost on the way, and
// prints each span with its kind and its parent.
const assert = require("node:assert");
const fs = require("node:fs");
const { proto } = require("@opentelemetry/otlp-transformer/build/src/generated/root.js").opentelemetry;

const Request = proto.collector.trace.v1.ExportTraceServiceRequest, KINDS = proto.trace.v1.Span.SpanKind;
// OTLP/JSON has ids in hexadecimal where protobuf's JSON has base64. An empty list is the same as none.
const given = JSON.parse(fs.readFileSync(process.argv[2], "utf8"), (key, value) =>
	key.endsWith("Id") ? Buffer.from(value, "hex").toString("base64") : value.length === 0 && value !== "" ? undefined : value);
const request = Request.decode(Request.encode(Request.fromObject(given)).finish());
assert.deepStrictEqual(Request.toObject(request, { longs: String, bytes: String }), given);

const spans = request.resourceSpans.flatMap(({ resource, scopeSpans }) => scopeSpans[0].spans.map(span => (
	{ span, name: `${resource.attributes.find(({ key }) => key === "service.name").value.stringValue} ${span.name}` })));
const hex = id => Buffer.from(id ?? []).toString("hex");
for (const { span, name } of spans) {
	const parent = spans.find(other => hex(other.span.spanId) === hex(span.parentSpanId));
	const kind = Object.keys(KINDS).find(key => KINDS[key] === span.kind).replace("SPAN_KIND_", "");
	console.log(`${kind} ${name} < ${parent?.name ?? (hex(span.parentSpanId) || "nothing")}`);
}
