package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/tsdb/tsdb"
	"github.com/tsdb/tsdb/connect/kafka"
	"github.com/tsdb/tsdb/server"
)

const kafkaUsage = `
Kafka, exactly once. The flags for topics may be repeated, and a topic may be followed
by options, as in 'trades?table=t&epoch=ms':
  --kafka HOST:PORT,...   some of the brokers
  --kafka-json TOPIC      store JSON in the table of the topic's name
  --kafka-lines TOPIC     store line protocol
  --kafka-publish 'TOPIC QUERY'   send a query's history and then its changes
  --kafka-tls             use TLS, as do --kafka-ca FILE, --kafka-cert FILE and --kafka-key FILE
  --kafka-sasl MECHANISM  plain, scram-sha-256 or scram-sha-512, as --kafka-user NAME
                          with the password in TSDB_KAFKA_PASSWORD
  --kafka-insecure        allow plain without TLS
`

// kafkaRetry is how soon a connector that needed a person tries again.
const kafkaRetry = time.Minute

// kafkaFlags is what the command line of serve says of Kafka.
type kafkaFlags struct {
	brokers, sasl, user string
	ca, cert, key       string
	tls, insecure       bool
	consumers           []kafka.Consumer
	publishers          []kafka.Publisher
}

func (k *kafkaFlags) addTo(flags *flag.FlagSet) {
	addTextFlags(flags, map[string]*string{
		"kafka": &k.brokers, "kafka-sasl": &k.sasl, "kafka-user": &k.user, "kafka-ca": &k.ca, "kafka-cert": &k.cert, "kafka-key": &k.key,
	})
	flags.BoolVar(&k.tls, "kafka-tls", false, "")
	flags.BoolVar(&k.insecure, "kafka-insecure", false, "")
	flags.Func("kafka-json", "", func(text string) error { return k.addConsumer(kafka.JSON, text) })
	flags.Func("kafka-lines", "", func(text string) error { return k.addConsumer(kafka.Line, text) })
	flags.Func("kafka-publish", "", k.addPublisher)
}

func (k *kafkaFlags) addConsumer(format kafka.Format, text string) (err error) {
	c := kafka.Consumer{Format: format}
	c.Topic, c.Options, err = parseTopic(text,
		map[string]*string{"table": &c.Table, "name": &c.Name, "dead_letters": &c.DeadLetters},
		map[string]*bool{"message_time": &c.MessageTime, "from_end": &c.FromEnd, "skip_lost": &c.SkipLost})
	if format == kafka.JSON {
		c.Table = cmp.Or(c.Table, c.Topic)
	}
	k.consumers = append(k.consumers, c)
	return err
}

func (k *kafkaFlags) addPublisher(text string) (err error) {
	var p kafka.Publisher
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		text, p.Query = text[:end], strings.TrimSpace(text[end:])
	}
	var others map[string]string
	p.Topic, others, err = parseTopic(text, map[string]*string{"name": &p.Name, "key": &p.Key}, map[string]*bool{"skip_history": &p.SkipHistory})
	for name := range others {
		return unknown("option", name, []string{"name", "key", "skip_history"})
	}
	k.publishers = append(k.publishers, p)
	return err
}

// parseTopic reads TOPIC?name=value&switch, and returns the options that have no
// target. Nothing is unescaped, since the pattern of a time is full of percent signs.
func parseTopic(text string, texts map[string]*string, switches map[string]*bool) (topic string, others map[string]string, err error) {
	topic, options, _ := strings.Cut(text, "?")
	others = map[string]string{}
	for option := range strings.FieldsFuncSeq(options, func(r rune) bool { return r == '&' }) {
		name, value, hasValue := strings.Cut(option, "=")
		switch {
		case texts[name] != nil && !hasValue:
			return "", nil, fmt.Errorf("%s needs a value", name)
		case !hasValue:
			value = "true"
		}
		switch {
		case texts[name] != nil:
			*texts[name] = value
		case switches[name] == nil:
			others[name] = value
		default:
			if *switches[name], err = strconv.ParseBool(value); err != nil {
				return "", nil, fmt.Errorf("%s is true or false", name)
			}
		}
	}
	return topic, others, nil
}

// prepare completes the connectors and checks them, before anything is opened.
func (k *kafkaFlags) prepare(limits server.Limits, readOnly bool) error {
	switch idle := len(k.consumers)+len(k.publishers) == 0; {
	case idle != (k.brokers == ""):
		return usagef("--kafka goes together with --kafka-json, --kafka-lines or --kafka-publish")
	case idle:
		return nil
	case readOnly:
		return usagef("--kafka cannot store its progress with --read-only, or in cold storage")
	}
	cluster, err := k.cluster()
	for i := range k.consumers {
		c := &k.consumers[i]
		c.Cluster, c.MaxTables, c.MaxColumns = cluster, limits.Tables, limits.Columns
		err = cmp.Or(err, c.Validate())
	}
	for i := range k.publishers {
		k.publishers[i].Cluster = cluster
		err = cmp.Or(err, k.publishers[i].Validate())
	}
	if err != nil {
		return usagef("kafka: %v", err)
	}
	return nil
}

func (k *kafkaFlags) cluster() (c kafka.Cluster, err error) {
	c.Brokers, c.Insecure = strings.Split(strings.ReplaceAll(k.brokers, " ", ""), ","), k.insecure
	if c.SASL, err = k.mechanism(os.Getenv("TSDB_KAFKA_PASSWORD")); err == nil && (k.tls || k.ca+k.cert+k.key != "") {
		c.TLS, err = k.tlsConfig()
	}
	return c, err
}

func (k *kafkaFlags) mechanism(password string) (sasl.Mechanism, error) {
	if k.sasl == "" && k.user == "" {
		return nil, nil
	}
	if k.sasl == "" || k.user == "" || password == "" {
		return nil, errors.New("--kafka-sasl, --kafka-user and TSDB_KAFKA_PASSWORD go together")
	}
	switch auth := (scram.Auth{User: k.user, Pass: password}); strings.ToLower(k.sasl) {
	case "plain":
		return plain.Auth{User: k.user, Pass: password}.AsMechanism(), nil
	case "scram-sha-256":
		return auth.AsSha256Mechanism(), nil
	case "scram-sha-512":
		return auth.AsSha512Mechanism(), nil
	}
	return nil, errors.New("--kafka-sasl is plain, scram-sha-256 or scram-sha-512")
}

func (k *kafkaFlags) tlsConfig() (*tls.Config, error) {
	config := new(tls.Config)
	if k.ca != "" {
		pem, err := os.ReadFile(k.ca)
		if err != nil {
			return nil, err
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no certificate in PEM", k.ca)
		}
	}
	if (k.cert == "") != (k.key == "") {
		return nil, errors.New("--kafka-cert and --kafka-key go together")
	}
	if k.cert == "" {
		return config, nil
	}
	pair, err := tls.LoadX509KeyPair(k.cert, k.key)
	config.Certificates = []tls.Certificate{pair}
	return config, err
}

// start runs the connectors until stop is called. One that fails does not take the
// server with it.
func (k *kafkaFlags) start(ctx context.Context, db *tsdb.DB, log *slog.Logger) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	keep := func(run func() error) {
		running.Go(func() {
			for err := run(); ctx.Err() == nil; err = run() {
				log.Error("kafka: stopped", "error", err, "for", kafkaRetry)
				select {
				case <-time.After(kafkaRetry):
				case <-ctx.Done():
				}
			}
		})
	}
	for _, c := range k.consumers {
		keep(func() error { return kafka.Consume(ctx, db, c) })
	}
	for _, p := range k.publishers {
		keep(func() error { return kafka.Publish(ctx, db, p) })
	}
	return func() {
		cancel()
		running.Wait()
	}
}
