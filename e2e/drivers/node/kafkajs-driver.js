// Drives kafkajs. The protocol is in protocol.go and program.go.
const { readFileSync } = require("node:fs");
const readline = require("node:readline");
const { CompressionTypes, Kafka, Partitioners, logLevel } = require("kafkajs");

const producers = new Map();

function connect(settings) {
  const { sasl, tls } = settings;
  const identity = tls?.identity && readFileSync(tls.identity);
  return new Kafka({
    brokers: [settings.bootstrap],
    clientId: settings.client_id,
    sasl: sasl && { mechanism: sasl.mechanism.toLowerCase(), username: sasl.user, password: sasl.password },
    ssl: tls && { ca: readFileSync(tls.authority), cert: identity, key: identity },
    reauthenticationThreshold: 2_000, // the default is longer than the tests' sessions
    connectionTimeout: 30_000, // one second runs out on a busy machine
    authenticationTimeout: 30_000,
    logLevel: logLevel.WARN,
    logCreator: () => (entry) => console.error(JSON.stringify(entry.log)),
  });
}

const describe = (error) => `${error.name}: ${error.message}`;

async function open(settings) {
  const client = connect(settings).producer({
    idempotent: settings.idempotent,
    transactionalId: settings.transactional_id,
    createPartitioner: Partitioners.DefaultPartitioner,
  });
  await client.connect();
  return { client, settings };
}

// One call of send() succeeds or fails as a whole.
async function sendOnce(sender, settings, topic, records) {
  try {
    const answers = await sender.send({
      topic,
      acks: settings.no_acks ? 0 : -1,
      compression: settings.codec === "gzip" ? CompressionTypes.GZIP : CompressionTypes.None,
      messages: records.map(({ partition, key, value }) => ({ partition, key, value: Buffer.from(value, "base64") })),
    });
    const next = new Map(answers.map((answer) => [answer.partition, Number(answer.baseOffset)]));
    return records.map(({ partition }) => {
      if (!next.has(partition)) return { offset: -1 };
      const offset = next.get(partition);
      next.set(partition, offset + 1);
      return { offset };
    });
  } catch (error) {
    return records.map(() => ({ error: describe(error) }));
  }
}

async function send({ client, settings }, { topic, records, ending }) {
  const sender = ending ? await client.transaction() : client;
  const size = settings.pipelined ? 3 : records.length;
  const calls = [];
  for (let start = 0; start < records.length; start += size) {
    calls.push(sendOnce(sender, settings, topic, records.slice(start, start + size)));
  }
  const results = (await Promise.all(calls)).flat();
  const committed = ending === "commit" && !results.some((result) => result.error);
  try {
    if (ending) await (committed ? sender.commit() : sender.abort());
  } catch (error) {
    return { results, end_error: describe(error) };
  }
  return { results, committed };
}

async function consume({ settings, topic, count }) {
  const consumer = connect(settings).consumer({ groupId: settings.group, maxWaitTimeInMs: 500 });
  const records = [];
  try {
    await consumer.connect();
    await consumer.subscribe({ topics: [topic], fromBeginning: true });
    await new Promise((resolve, reject) => {
      consumer.on(consumer.events.CRASH, ({ payload }) => payload.restart || reject(payload.error));
      consumer.on(consumer.events.END_BATCH_PROCESS, () => records.length >= count && resolve());
      const eachMessage = async ({ partition, message }) => {
        records.push({ partition, key: message.key.toString(), value: message.value.toString("base64") });
      };
      consumer.run({ eachMessage }).catch(reject);
    });
  } finally {
    await consumer.disconnect();
  }
  return { records };
}

const operations = {
  version: () => ({ version: require("kafkajs/package.json").version }),
  open: async ({ id, settings }) => {
    producers.set(id, await open(settings));
  },
  send: (request) => send(producers.get(request.producer), request),
  close: async ({ producer }) => {
    await producers.get(producer).client.disconnect();
    producers.delete(producer);
  },
  consume,
};

readline
  .createInterface({ input: process.stdin })
  .on("line", async (line) => {
    const request = JSON.parse(line);
    let reply;
    try {
      reply = await operations[request.op](request);
    } catch (error) {
      reply = { error: describe(error) };
    }
    console.log(JSON.stringify({ id: request.id, ...reply }));
  })
  .on("close", () => process.exit(0));
