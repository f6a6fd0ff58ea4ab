# weir's users. Change them with weir user, which keeps no comment.
version: 1
iterations: 8192
decoy_key: cu7FMan1faP6LO1WmQr2d7BC2giJBDJMRS806wu046s=
users:
  - name: checkout
    account: orders
    salt: iZBcZm2xQCiBJY/Q8VJNrTLqEaYOAPvZ
    scram_sha_256:
      stored_key: VsygS73uI7pykQDu+MV75hvNM5ja8puBrPQcyFTUJSM=
      server_key: NHeKlOpQYFmfS9lgibOflUEdUXe8SIGEY8QTciUpHeI=
    scram_sha_512:
      stored_key: c3Spl1/YqmUTz6htbe0Bzu/3rQT0Vg0Fy1ELbJclTeFcxygvTvafjwUcTJfE/S+rF5KyreaI2veBc95AcHJXWA==
      server_key: wixenvxXjfUaCA9OcUditWw8z3VhfYGC22Cl5s4JVKcKJNKjbxcZ2p3MyeOfBtx650MOJv7pjKk259eh1JAIFQ==
