# A node for tests, as small as it will run. hack/cassandra appends addresses and TLS.
cluster_name: demo
partitioner: org.apache.cassandra.dht.Murmur3Partitioner
endpoint_snitch: GossipingPropertyFileSnitch
num_tokens: 4
authenticator: PasswordAuthenticator
authorizer: CassandraAuthorizer
commitlog_sync: periodic
commitlog_sync_period: 1000ms
commitlog_segment_size: 4MiB
commitlog_total_space: 64MiB
key_cache_size: 0MiB
counter_cache_size: 0MiB
concurrent_reads: 4
concurrent_writes: 4
concurrent_counter_writes: 2
native_transport_max_threads: 8
auto_snapshot: false
# A busy machine must not look like a failing node.
read_request_timeout: 20s
cas_contention_timeout: 20s
# A decommission waits for twice this.
write_request_timeout: 5s
request_timeout: 20s
# A new role is then not held up by a node that is down. Reads are at the default, or at AUTH_READS.
auth_write_consistency_level: ONE
