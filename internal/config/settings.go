package config

//go:generate go test -run TestReferenceIsCurrent -update

// The settings, in the order of the reference page.
var (
	DataDir = define("storage_root_path", storageRoot, "./doric-data", atStart,
		"The data directory. `--data` overrides it.")
	BindAddress = define("bind_address", text, "127.0.0.1", atStart,
		"The address that every front listens on. Any but loopback needs a root password.")
	HTTPPort = define("webserver_port", port, "8040", atStart,
		"Stream Load, metrics and the status page. `--http` overrides it. 0 takes a free port.")
	MySQLPort = define("query_port", port, "9030", atStart,
		"The MySQL protocol. `--mysql` overrides it.")
	FlightPort = define("arrow_flight_sql_port", between(-1, 65535), "8070", atStart,
		"Arrow Flight SQL; -1 turns it off. `--flight` overrides it.")
	MaxConnections = define("qe_max_connection", positive, "1024", anyTime,
		"The most MySQL clients logged in at once.")
	TLSCertificate = define("ssl_certificate_path", text, "", atStart,
		"A PEM certificate chain. With it, every front requires TLS.")
	TLSKey = define("ssl_private_key_path", text, "", atStart,
		"The certificate's PEM key.")
	AllHTTPAuth = define("enable_all_http_auth", boolean, "false", anyTime,
		"Ask for a password on `/metrics` too.")
	UserFiles = define("user_files_secure_path", text, "", atStart,
		"The only directory that SQL may read or write files under. Unset, it may touch none.")
	LogLevel = define("sys_log_level", logLevel, "INFO", anyTime,
		"DEBUG, INFO, WARNING or ERROR.")
	LogFormat = define("sys_log_format", oneOf("text", "json"), "text", atStart,
		"`text` or `json` lines, on standard error.")

	MemLimit = define("mem_limit", share, "80%", atStart,
		"Memory for the whole daemon: bytes, a size such as `512M`, or a share of the machine or container.")
	PageCache = define("storage_page_cache_limit", share, "20%", atStart,
		"The part of `mem_limit` that caches verified pages.")
	WriteBuffer = define("write_buffer_size", byteCount, "209715200", anyTime,
		"The most bytes of rows that a load or compaction holds for one tablet before writing a segment. A small `mem_limit` lowers it.")
	OpenFiles = define("file_cache_max_file_reader_cache_size", count, "1000000", anyTime,
		"File handles kept open, but never more than a third of the open-file limit. 0 keeps none.")
	FileCachePath = define("file_cache_path", cachePaths, "", atStart,
		"Where blocks of cooled rowsets are cached: `[{\"path\":\"DIR\",\"total_size\":BYTES}, ...]`. Unset, `file_cache` in the data directory, up to a tenth of its disk.")
	FileCacheBlock = define("file_cache_each_block_size", scaled[int64]("int64_t", 4096, 64<<20, 1), "1048576", atStart,
		"The bytes in which cooled rowsets are fetched and cached.")
	SchemaCache = define("schema_cache_capacity", count, "1024", anyTime,
		"Prepared schemas kept for lookups by key.")
	SinkBatches = define("max_memory_sink_batch_count", positive, "20", anyTime,
		"Batches queued for a Flight client before its query waits.")
	ScanIdle = define("scan_context_gc_interval_min", positive, "5", anyTime,
		"Minutes for which a Flight result may lie unread, or its reader stall, before it is dropped.")
	PeerIdle = define("peer_connection_idle_sec", seconds, "300", anyTime,
		"How long an unused connection to a node that tables are cloned from is kept.")

	StreamLoadMax = define("streaming_load_max_mb", megabytes, "10240", anyTime,
		"The largest body of a Stream Load.")
	StreamLoadIdle = define("streaming_load_rpc_max_alive_time_sec", seconds, "1200", anyTime,
		"How long a Stream Load may send nothing before it is aborted.")
	WriterTimeout = define("tablet_writer_rpc_timeout_sec", seconds, "600", anyTime,
		"How long a load's sender waits on a tablet's writer.")
	LabelKeep = define("label_keep_max_second", seconds, "259200", anyTime,
		"How long a finished load's label stays in use.")
	StreamingLabelKeep = define("streaming_label_keep_max_second", seconds, "43200", anyTime,
		"The same for Stream Load.")

	DisableCompaction = define("disable_auto_compaction", boolean, "false", anyTime,
		"Stop background compaction.")
	MinDeltas = define("cumulative_compaction_min_deltas", between(2, 1000), "5", anyTime,
		"The fewest sorted runs that a background compaction merges.")
	MaxDeltas = define("cumulative_compaction_max_deltas", between(2, 100_000), "1000", anyTime,
		"The most.")
	MaxRowsets = define("max_tablet_version_num", positive, "2000", anyTime,
		"The rowsets in one tablet at which commits wait for compaction. They are never refused.")
	SweepInterval = define("unused_rowset_monitor_interval", seconds, "30", anyTime,
		"Seconds between collections of unused files.")
	FloodPercent = define("storage_flood_stage_usage_percent", between(0, 100), "90", anyTime,
		"Writes stop while the disk is this full, and also has less than the next setting free.")
	FloodLeft = define("storage_flood_stage_left_capacity_bytes", byteCount, "1073741824", anyTime,
		"See the previous setting.")
)
