import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.common.utils.internals.AppInfoParser;

/** Drives the Java client. The protocol is in protocol.go and program.go. */
public final class Driver {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Map<Long, Producer<String, byte[]>> PRODUCERS = new ConcurrentHashMap<>();

  private Driver() {}

  public static void main(String[] args) throws IOException {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      JsonNode request = JSON.readTree(line);
      new Thread(() -> serve(request)).start();
    }
    System.exit(0);
  }

  private static void serve(JsonNode request) {
    long id = request.get("id").asLong();
    long producer = request.get("producer").asLong();
    ObjectNode reply = JSON.createObjectNode().put("id", id);
    try {
      switch (request.get("op").asText()) {
        case "version" -> reply.put("version", AppInfoParser.getVersion());
        case "open" -> PRODUCERS.put(id, open(request.get("settings")));
        case "send" -> send(PRODUCERS.get(producer), request, reply);
        case "close" -> PRODUCERS.remove(producer).close();
        case "consume" -> consume(request, reply.putArray("records"));
        default -> throw new IllegalArgumentException("unknown op");
      }
    } catch (IOException | InterruptedException | RuntimeException e) {
      reply.put("error", describe(e));
    }
    System.out.println(reply);
  }

  private static String describe(Throwable e) {
    String text = e.getClass().getSimpleName() + ": " + e.getMessage();
    return e.getCause() == null ? text : text + ": " + describe(e.getCause());
  }

  private static Producer<String, byte[]> open(JsonNode settings) {
    Producer<String, byte[]> producer =
        new KafkaProducer<>(Settings.producer(settings), new StringSerializer(), new ByteArraySerializer());
    if (settings.has("transactional_id")) {
      producer.initTransactions();
    }
    return producer;
  }

  private static void send(Producer<String, byte[]> producer, JsonNode request, ObjectNode reply)
      throws IOException, InterruptedException {
    if (request.has("ending")) {
      producer.beginTransaction();
    }
    String topic = request.get("topic").asText();
    List<Future<RecordMetadata>> futures = new ArrayList<>();
    for (JsonNode record : request.get("records")) {
      try {
        futures.add(producer.send(new ProducerRecord<>(
            topic, record.get("partition").asInt(), record.get("key").asText(), record.get("value").binaryValue())));
      } catch (KafkaException e) {
        futures.add(CompletableFuture.failedFuture(e));
      }
    }
    producer.flush();

    boolean commit = request.path("ending").asText().equals("commit");
    ArrayNode results = reply.putArray("results");
    for (Future<RecordMetadata> future : futures) {
      ObjectNode result = results.addObject();
      try {
        result.put("offset", future.get().offset());
      } catch (ExecutionException e) {
        result.put("error", describe(e.getCause()));
        commit = false;
      }
    }
    try {
      if (commit) {
        producer.commitTransaction();
        reply.put("committed", true);
      } else if (request.has("ending")) {
        producer.abortTransaction();
      }
    } catch (KafkaException e) {
      reply.put("end_error", describe(e));
    }
  }

  private static void consume(JsonNode request, ArrayNode records) {
    JsonNode settings = request.get("settings");
    Map<String, Object> config = Settings.consumer(settings);
    List<String> topics = List.of(request.get("topic").asText());
    int count = request.get("count").asInt();
    if (settings.get("group_type").asText().equals("share")) {
      try (var consumer = new KafkaShareConsumer<>(config, new StringDeserializer(), new ByteArrayDeserializer())) {
        consumer.subscribe(topics);
        collect(consumer::poll, count, records);
        consumer.commitSync().values().forEach(failure -> failure.ifPresent(e -> {
          throw e;
        }));
      }
      return;
    }
    try (var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new ByteArrayDeserializer())) {
      consumer.subscribe(topics);
      collect(consumer::poll, count, records);
      consumer.commitSync();
    }
  }

  private static void collect(Function<Duration, ConsumerRecords<String, byte[]>> poll, int count, ArrayNode records) {
    while (records.size() < count) {
      for (ConsumerRecord<String, byte[]> record : poll.apply(Duration.ofSeconds(1))) {
        records.addObject().put("partition", record.partition()).put("key", record.key()).put("value", record.value());
      }
    }
  }
}
