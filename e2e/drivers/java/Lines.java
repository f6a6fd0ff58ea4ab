import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.sink.SinkConnector;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.apache.kafka.connect.source.SourceConnector;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;

/** Connectors that copy the lines of the file named by "file" to a topic, and from one. */
public final class Lines {
  private Lines() {}

  /** Sends each line once. */
  public static final class Source extends SourceConnector {
    private Map<String, String> settings;

    @Override public void start(Map<String, String> given) { settings = given; }
    @Override public Class<? extends Task> taskClass() { return Reader.class; }
    @Override public List<Map<String, String>> taskConfigs(int tasks) { return List.of(settings); }
    @Override public ConfigDef config() { return new ConfigDef(); }
    @Override public String version() { return "1"; }
    @Override public void stop() {}
  }

  /** The task of a Source. */
  public static final class Reader extends SourceTask {
    private Map<String, String> settings;
    private boolean sent;

    @Override public void start(Map<String, String> given) { settings = given; }
    @Override public String version() { return "1"; }
    @Override public void stop() {}

    @Override
    public List<SourceRecord> poll() throws InterruptedException {
      Map<String, String> file = Map.of("file", settings.get("file"));
      if (sent || context.offsetStorageReader().offset(file) != null) {
        Thread.sleep(200);
        return List.of();
      }
      sent = true;
      try {
        return Files.readAllLines(Path.of(settings.get("file"))).stream()
            .map(line -> new SourceRecord(file, Map.of("sent", true), settings.get("topic"), Schema.STRING_SCHEMA, line))
            .toList();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  /** Appends each value as a line. */
  public static final class Sink extends SinkConnector {
    private Map<String, String> settings;

    @Override public void start(Map<String, String> given) { settings = given; }
    @Override public Class<? extends Task> taskClass() { return Writer.class; }
    @Override public List<Map<String, String>> taskConfigs(int tasks) { return List.of(settings); }
    @Override public ConfigDef config() { return new ConfigDef(); }
    @Override public String version() { return "1"; }
    @Override public void stop() {}
  }

  /** The task of a Sink. */
  public static final class Writer extends SinkTask {
    private Path file;

    @Override public void start(Map<String, String> given) { file = Path.of(given.get("file")); }
    @Override public String version() { return "1"; }
    @Override public void stop() {}

    @Override
    public void put(Collection<SinkRecord> records) {
      List<String> lines = records.stream().map(record -> (String) record.value()).toList();
      try {
        Files.write(file, lines, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
