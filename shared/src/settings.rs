//! The settings of every program: each is a flag and a `SHINCHAKU_` variable.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, FromArgMatches};
use url::Url;

use crate::duration;
use crate::guard::Guard;

/// No `Debug`: several settings are secrets.
#[derive(Args, Clone)]
#[command(next_help_heading = "Settings")]
pub struct Settings {
    /// Folder for the embedded database, the cache file and the generated token [default: the platform's data folder]
    #[arg(long, global = true, env = "SHINCHAKU_DATA_DIR", value_name = "DIR")]
    pub data_dir: Option<PathBuf>,

    /// sqlite://PATH or postgres://…; migrated at start [default: SQLite in the data folder]
    #[arg(long, global = true, hide_short_help = true, env = "SHINCHAKU_DATABASE_URL", hide_env_values = true)]
    #[arg(value_name = "URL")]
    pub database_url: Option<String>,

    /// RabbitMQ, for the four workers
    #[arg(long, global = true, hide_short_help = true, env = "SHINCHAKU_AMQP_URL", hide_env_values = true)]
    #[arg(value_name = "URL", default_value = "amqp://localhost:5672/%2f")]
    pub amqp_url: String,

    /// The cache, for shinchaku-fetcher
    #[arg(long, global = true, hide_short_help = true, env = "SHINCHAKU_REDIS_URL", hide_env_values = true)]
    #[arg(value_name = "URL", default_value = "redis://localhost:6379")]
    pub redis_url: String,

    /// Where the updater or `serve` listens
    #[arg(long, global = true, hide_short_help = true, env = "SHINCHAKU_LISTEN")]
    #[arg(value_name = "ADDRESS", default_value = "127.0.0.1:7180", value_parser = socket_address)]
    pub listen: SocketAddr,

    /// Where a broker, fetcher or parser serves /healthz and /metrics
    #[arg(long, global = true, hide_short_help = true, env = "SHINCHAKU_METRICS_LISTEN")]
    #[arg(value_name = "ADDRESS", value_parser = socket_address)]
    pub metrics_listen: Option<SocketAddr>,

    /// The updater's URL [default: a server on this data folder; else work in-process]
    #[arg(long, global = true, env = "SHINCHAKU_SERVER", value_name = "URL", value_parser = crate::address::parse)]
    pub server: Option<Url>,

    /// The admin token [default: generated once, and kept in the data folder]
    #[arg(long, global = true, hide_short_help = true, env = "SHINCHAKU_TOKEN", hide_env_values = true)]
    pub token: Option<String>,

    /// How others reach the updater; switches WebSub on
    #[arg(long, global = true, hide_short_help = true, env = "SHINCHAKU_PUBLIC_URL")]
    #[arg(value_name = "URL", value_parser = crate::address::parse)]
    pub public_url: Option<Url>,

    /// A URL or mail address for the User-Agent, so that sites can reach you
    #[arg(long, global = true, hide_short_help = true, env = "SHINCHAKU_CONTACT", value_parser = contact)]
    pub contact: Option<String>,

    /// The pause between requests to one host
    #[arg(long, global = true, hide_short_help = true, env = "SHINCHAKU_HOST_DELAY")]
    #[arg(value_name = "DURATION", default_value = "1s", value_parser = duration::parse)]
    pub host_delay: Duration,

    /// How long one request may take, to its last byte
    #[arg(long, global = true, hide_short_help = true, env = "SHINCHAKU_TIMEOUT")]
    #[arg(value_name = "DURATION", default_value = "30s", value_parser = some_time)]
    pub timeout: Duration,

    /// How long before a lost job comes back
    #[arg(long, global = true, hide_short_help = true, env = "SHINCHAKU_LEASE")]
    #[arg(value_name = "DURATION", default_value = "10m", value_parser = some_time)]
    pub lease: Duration,

    /// `true`, or the private networks that may be reached, with commas between them
    #[arg(long, global = true, hide_short_help = true, env = "SHINCHAKU_ALLOW_PRIVATE")]
    #[arg(value_name = "NETWORKS", default_value = "false")]
    pub allow_private: Guard,

    /// How long the text of an entry is kept [default: for good]
    #[arg(long, global = true, hide_short_help = true, env = "SHINCHAKU_RETENTION")]
    #[arg(value_name = "DURATION", value_parser = some_time)]
    pub retention: Option<Duration>,

    /// How many requests one fetcher has in flight at most
    #[arg(long, global = true, hide_short_help = true, env = "SHINCHAKU_CONCURRENCY")]
    #[arg(value_name = "N", default_value = "1024", value_parser = clap::value_parser!(u16).range(1..=16384))]
    pub concurrency: u16,

    /// The largest document, after decompression
    #[arg(long, global = true, hide_short_help = true, env = "SHINCHAKU_MAX_DOCUMENT")]
    #[arg(value_name = "SIZE", default_value = "64MiB", value_parser = size)]
    pub max_document: usize,

    /// The largest body of an API request
    #[arg(long, global = true, hide_short_help = true, env = "SHINCHAKU_MAX_REQUEST")]
    #[arg(value_name = "SIZE", default_value = "16MiB", value_parser = size)]
    pub max_request: usize,

    /// How much of a robots.txt is read
    #[arg(long, global = true, hide_short_help = true, env = "SHINCHAKU_MAX_ROBOTS")]
    #[arg(value_name = "SIZE", default_value = "512KiB", value_parser = size)]
    pub max_robots: usize,

    /// How long a robots.txt is kept
    #[arg(long, global = true, hide_short_help = true, env = "SHINCHAKU_ROBOTS_TTL")]
    #[arg(value_name = "DURATION", default_value = "24h", value_parser = duration::parse)]
    pub robots_ttl: Duration,

    /// The longest Crawl-delay that is waited out
    #[arg(long, global = true, hide_short_help = true, env = "SHINCHAKU_MAX_CRAWL_DELAY")]
    #[arg(value_name = "DURATION", default_value = "60s", value_parser = duration::parse)]
    pub max_crawl_delay: Duration,

    /// How many redirects are followed
    #[arg(long, global = true, hide_short_help = true, env = "SHINCHAKU_MAX_REDIRECTS")]
    #[arg(value_name = "N", default_value = "10")]
    pub max_redirects: u8,

    /// The deepest nesting of XML, HTML or JSON
    #[arg(long, global = true, hide_short_help = true, env = "SHINCHAKU_MAX_NESTING")]
    #[arg(value_name = "N", default_value = "512")]
    pub max_nesting: usize,

    /// How many items one document may have; a sitemap may have ten times as many
    #[arg(long, global = true, hide_short_help = true, env = "SHINCHAKU_MAX_ITEMS")]
    #[arg(value_name = "N", default_value = "100000")]
    pub max_items: usize,

    /// How deep sitemap indexes may stand within indexes
    #[arg(long, global = true, hide_short_help = true, env = "SHINCHAKU_MAX_INDEX_DEPTH")]
    #[arg(value_name = "N", default_value = "3")]
    pub max_index_depth: u8,
}

impl Settings {
    /// The settings that these flags give, whatever the environment says.
    pub fn from_flags<'a>(flags: impl IntoIterator<Item = &'a str>) -> Result<Settings, clap::Error> {
        let command = Settings::augment_args(clap::Command::new("").no_binary_name(true));
        Settings::from_arg_matches(&command.mut_args(|flag| flag.env(None)).try_get_matches_from(flags)?)
    }

    /// The admin token that was set, unless it was left blank.
    pub fn token(&self) -> Option<&str> {
        self.token.as_deref().map(str::trim).filter(|token| !token.is_empty())
    }

    /// The contact, unless it was left blank.
    pub fn contact(&self) -> Option<&str> {
        self.contact.as_deref().filter(|contact| !contact.is_empty())
    }

    pub fn user_agent(&self) -> String {
        let product = format!("{}/{}", crate::PRODUCT, crate::VERSION);
        self.contact().map_or(product.clone(), |contact| format!("{product} (+{contact})"))
    }
}

fn socket_address(text: &str) -> Result<SocketAddr, String> {
    (text.replace("localhost", "127.0.0.1").parse())
        .map_err(|_| format!("{text:?} is not an address and port, such as 127.0.0.1:7180"))
}

fn contact(text: &str) -> Result<String, String> {
    let text = text.trim();
    (text.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' ').then(|| text.to_owned()))
        .ok_or_else(|| "it goes into an HTTP header, so write it in plain ASCII on one line".into())
}

fn some_time(text: &str) -> Result<Duration, String> {
    Some(duration::parse(text)?).filter(|time| !time.is_zero()).ok_or_else(|| "it must be longer than zero".into())
}

fn size(text: &str) -> Result<usize, String> {
    let (number, unit) =
        text.trim().split_at(text.trim().find(|c: char| !c.is_ascii_digit()).unwrap_or(text.trim().len()));
    let unit: Option<usize> = match unit.trim().to_ascii_lowercase().as_str() {
        "" | "b" => Some(1),
        "k" | "kib" => Some(1 << 10),
        "m" | "mib" => Some(1 << 20),
        "g" | "gib" => Some(1 << 30),
        "kb" => Some(1000),
        "mb" => Some(1_000_000),
        _ => None,
    };
    (unit.zip(number.parse().ok()).and_then(|(unit, number)| unit.checked_mul(number)))
        .ok_or_else(|| format!("{text:?} is not a size; write it as 4096, 512KiB or 64MiB"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_defaults_are_the_documented_ones() {
        let settings = Settings::from_flags([]).unwrap();
        assert_eq!(settings.max_document, 64 << 20);
        assert_eq!(settings.host_delay, Duration::from_secs(1));
        assert_eq!(settings.user_agent(), format!("Shinchaku/{}", crate::VERSION));
    }

    #[test]
    fn the_contact_goes_into_the_user_agent_but_cannot_break_the_header() {
        let settings = Settings::from_flags(["--contact", "ops@example.com"]).unwrap();
        assert!(settings.user_agent().ends_with(" (+ops@example.com)"));
        assert!(Settings::from_flags(["--contact", "a\r\nX-Evil: 1"]).is_err());
    }
}
