import java.time.Duration;
import java.util.Map;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.TimeWindows;

/**
 * Copies a topic to another, exactly once, by way of a repartition topic and a windowed store with a changelog.
 * Arguments: bootstrap address, application ID, input topic, output topic, state folder.
 */
public final class StreamsApp {
  private StreamsApp() {}

  public static void main(String[] args) throws InterruptedException {
    StreamsBuilder builder = new StreamsBuilder();
    builder.stream(args[2], Consumed.with(Serdes.String(), Serdes.ByteArray()))
        .groupBy((key, value) -> key, Grouped.with("orders", Serdes.String(), Serdes.ByteArray()))
        .windowedBy(TimeWindows.ofSizeWithNoGrace(Duration.ofDays(36_500)))
        .reduce((first, second) -> second, Materialized.as("latest"))
        .toStream()
        .map((window, value) -> KeyValue.pair(window.key(), value))
        .to(args[3], Produced.with(Serdes.String(), Serdes.ByteArray()));

    StreamsConfig config = new StreamsConfig(Map.of(
        "bootstrap.servers", args[0],
        "application.id", args[1],
        "client.id", args[1],
        "state.dir", args[4],
        "processing.guarantee", "exactly_once_v2",
        "transaction.timeout.ms", 60_000,
        "dsl.store.suppliers.class", "org.apache.kafka.streams.state.BuiltInDslStoreSuppliers$InMemoryDslStoreSuppliers"));
    try (KafkaStreams streams = new KafkaStreams(builder.build(), config)) {
      streams.setStateListener((state, previous) -> {
        if (state == KafkaStreams.State.ERROR) {
          Runtime.getRuntime().halt(1);
        }
      });
      streams.start();
      Thread.currentThread().join();
    }
  }
}
