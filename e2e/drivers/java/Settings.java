import com.fasterxml.jackson.databind.JsonNode;
import java.util.HashMap;
import java.util.Map;

/** Turns the driver protocol's settings into the Java client's. */
final class Settings {
  private Settings() {}

  static Map<String, Object> producer(JsonNode settings) {
    Map<String, Object> config = common(settings);
    config.putIfAbsent("acks", settings.get("no_acks").asBoolean() ? "0" : "all");
    config.putIfAbsent("enable.idempotence", settings.get("idempotent").asBoolean());
    config.putIfAbsent("compression.type", settings.path("codec").asText("none"));
    config.putIfAbsent("linger.ms", 10_000); // a flush ends it
    config.putIfAbsent("batch.size", settings.get("pipelined").asBoolean() ? 1024 : 65_536);
    if (settings.has("transactional_id")) {
      config.put("transactional.id", settings.get("transactional_id").asText());
    }
    return config;
  }

  static Map<String, Object> consumer(JsonNode settings) {
    Map<String, Object> config = common(settings);
    config.put("group.id", settings.get("group").asText());
    String type = settings.get("group_type").asText();
    if (!type.equals("share")) {
      config.put("group.protocol", type);
      config.putIfAbsent("auto.offset.reset", "earliest");
      config.putIfAbsent("isolation.level", "read_committed");
    }
    return config;
  }

  private static Map<String, Object> common(JsonNode settings) {
    Map<String, Object> config = new HashMap<>();
    config.put("bootstrap.servers", settings.get("bootstrap").asText());
    config.put("client.id", settings.get("client_id").asText());
    config.put("security.protocol", (settings.has("sasl") ? "SASL_" : "") + (settings.has("tls") ? "SSL" : "PLAINTEXT"));
    Map.of("authority", "truststore", "identity", "keystore").forEach((file, store) -> {
      if (settings.path("tls").has(file)) {
        config.put("ssl." + store + ".type", "PEM");
        config.put("ssl." + store + ".location", settings.get("tls").get(file).asText());
      }
    });
    if (settings.has("sasl")) {
      JsonNode sasl = settings.get("sasl");
      String mechanism = sasl.get("mechanism").asText();
      config.put("sasl.mechanism", mechanism);
      config.put("sasl.jaas.config", "org.apache.kafka.common.security.%s required username=%s password=%s;".formatted(
          mechanism.equals("PLAIN") ? "plain.PlainLoginModule" : "scram.ScramLoginModule",
          sasl.get("user"), sasl.get("password")));
    }
    settings.path("properties").properties().forEach(entry -> config.put(entry.getKey(), entry.getValue().asText()));
    return config;
  }
}
