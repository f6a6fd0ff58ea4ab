// Sends what Confluent's serializers make of a datum, and its damaged twins. See serializers_test.go.
const fs = require("node:fs");
const { createFileRegistry, createMutableRegistry, fromBinary, fromJson } = require("@bufbuild/protobuf");
const { FileDescriptorSetSchema } = require("@bufbuild/protobuf/wkt");
const confluent = require("@confluentinc/schemaregistry");
const { Kafka, Partitioners, logLevel } = require("kafkajs");

function serialize(job, headers) {
  const registry = new confluent.SchemaRegistryClient({ baseURLs: [job.registry] });
  const config = {
    subjectNameStrategyType: confluent.SubjectNameStrategyType.TOPIC,
    schemaIdSerializer: job.header_id ? confluent.HeaderSchemaIdSerializer : confluent.PrefixSchemaIdSerializer,
  };
  const { VALUE } = confluent.SerdeType;
  if (job.format !== "PROTOBUF") {
    const Serializer = job.format === "AVRO" ? confluent.AvroSerializer : confluent.JsonSerializer;
    const serializer = new Serializer(registry, VALUE, { ...config, useLatestVersion: true });
    return serializer.serialize(job.topic, job.datum, headers);
  }
  const types = createFileRegistry(fromBinary(FileDescriptorSetSchema, Buffer.from(job.descriptors, "base64")));
  const serializer = new confluent.ProtobufSerializer(registry, VALUE, {
    ...config,
    autoRegisterSchemas: true,
    registry: createMutableRegistry(types),
  });
  return serializer.serialize(job.topic, fromJson(types.getMessage("shop.Order"), job.datum), headers);
}

function damaged(good, { from, to }) {
  const text = (base64) => Buffer.from(base64, "base64").toString("latin1");
  return Buffer.from(good.toString("latin1").replace(text(from), text(to)), "latin1");
}

async function run(job) {
  const headers = {};
  const good = await serialize(job, headers);
  const producer = new Kafka({
    brokers: [job.bootstrap],
    clientId: job.client_id,
    connectionTimeout: 30_000,
    logLevel: logLevel.NOTHING,
  }).producer({ createPartitioner: Partitioners.DefaultPartitioner });
  await producer.connect();
  const results = [];
  for (const value of [good, ...job.damage.map((damage) => damaged(good, damage))]) {
    const error = await producer.send({ topic: job.topic, messages: [{ value, headers }] }).then(() => "", String);
    results.push({ value: value.toString("base64"), error });
  }
  await producer.disconnect();
  return results;
}

Promise.all(JSON.parse(fs.readFileSync(0)).map(run)).then((results) => console.log(JSON.stringify(results)));
