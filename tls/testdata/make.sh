#!/usr/bin/env bash
# Makes the files in this folder, with the tools that people use. They guard nothing: every password is "example".
set -euo pipefail
cd "$(dirname "$0")"
rm -f ./*.crt ./*.key ./*.p12 ./*.jks
days=36500
issue() { # NAME ISSUER SUBJECT EXTENSION
  openssl req -x509 -newkey rsa:2048 -noenc -keyout "$1.key" -out "$1.crt" -days $days -subj "$3" -CA "$2.crt" -CAkey "$2.key" "${@:4}"
}
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -keyout root.key -out root.crt -days $days -subj /CN=root
issue issuer root /CN=issuer
issue leaf issuer /CN=gateway -addext basicConstraints=CA:FALSE -addext 'subjectAltName=DNS:gateway.example,DNS:*.gateway.example'
cat issuer.crt leaf.crt >backwards.crt

openssl pkcs8 -topk8 -in leaf.key -out pkcs8.key -passout pass:example
openssl rsa -in leaf.key -traditional -out pkcs1.key
openssl rsa -in leaf.key -traditional -aes256 -out traditional.key -passout pass:example
openssl pkcs12 -export -inkey leaf.key -in leaf.crt -certfile issuer.crt -name gateway -out openssl.p12 -passout pass:example
openssl pkcs12 -export -legacy -inkey leaf.key -in leaf.crt -certfile issuer.crt -out legacy.p12 -passout pass:example

for store in keytool.p12:PKCS12 keytool.jks:JKS; do
  options=(-noprompt -keystore "${store%:*}" -storetype "${store#*:}" -storepass example)
  # Kafka's manual puts the authority into the keystore too.
  keytool -importcert -alias caroot -file root.crt "${options[@]}"
  keytool -importkeystore -srckeystore openssl.p12 -srcstorepass example "${options[@]}"
  options[2]=trust.${options[2]#*.}
  keytool -importcert -alias caroot -file root.crt "${options[@]}"
done
cp keytool.jks two.jks
keytool -keypasswd -alias gateway -new another -keystore two.jks -storepass example
keytool -genkeypair -alias other -keyalg EC -dname CN=other -keystore two.jks -storepass example -keypass example

# Kafka's principal for a certificate is Java's spelling of its subject.
issue subject root '/DC=example/DC=corp/O=Smith, Jones \+ Co/OU=a=b/UID=u7/CN=Zoë/emailAddress=z@corp.example' -utf8
jshell -s - >subject.txt <<'JAVA'
var file = new java.io.FileInputStream("subject.crt");
var certificate = (java.security.cert.X509Certificate) java.security.cert.CertificateFactory.getInstance("X.509").generateCertificate(file);
System.out.write(certificate.getSubjectX500Principal().getName().getBytes("UTF-8"));
System.out.flush();
JAVA
rm root.key issuer.key subject.key issuer.crt
