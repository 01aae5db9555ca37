use tokio::net::TcpListener;

use super::*;

fn url(host: &str) -> Url {
    Url::parse(&format!("http://{host}/")).unwrap()
}

#[test]
fn addresses_off_the_public_internet_are_refused_however_they_are_written() {
    let hosts = "127.0.0.1 2130706433 0x7f.1 0177.0.0.1 0.0.0.0 10.1.2.3 172.31.0.1 192.168.0.1 100.64.0.1 169.254.0.1 \
        224.0.0.1 255.255.255.255 [::] [::1] [::ffff:10.0.0.1] [::10.0.0.1] [64:ff9b::7f00:1] [2002:c0a8:1::] \
        [fd00::1] [fe80::1] [ff02::1] [2001::1]";
    for host in hosts.split_whitespace() {
        assert_eq!(Guard::default().check(&url(host)).unwrap_err().reason, Reason::PrivateAddress, "{host}");
        assert_eq!(Guard::open().check(&url(host)), Ok(()));
    }
}

#[test]
fn the_neighbours_of_private_ranges_are_public() {
    for host in "11.0.0.0 172.15.0.1 172.32.0.1 100.128.0.1 [2600::1] [64:ff9b::b00:1] example.com".split(' ') {
        assert_eq!(Guard::default().check(&url(host)), Ok(()), "{host}");
    }
}

#[test]
fn a_list_allows_its_networks_only() {
    let guard: Guard = "10.1.0.0/16, 127.0.0.2".parse().unwrap();
    let allowed = ["10.1.9.9", "[::ffff:10.1.0.1]", "127.0.0.2", "10.2.0.1", "127.0.0.1"];
    assert_eq!(allowed.map(|host| guard.check(&url(host)).is_ok()), [true, true, true, false, false]);
    assert!("intranet".parse::<Guard>().unwrap_err().contains("\"intranet\" is not a network"));
}

#[test]
fn a_name_with_mixed_addresses_keeps_the_public_ones() {
    let addresses: Vec<SocketAddr> = vec!["10.0.0.1:0".parse().unwrap(), "11.0.0.1:0".parse().unwrap()];
    assert_eq!(Guard::default().sift("example.com", addresses.clone()).unwrap(), addresses[1..]);
}

#[test]
fn typing_allows_loopback_and_private_but_not_link_local() {
    let hosts = ["localhost", "127.0.0.1", "[::1]", "192.168.1.1", "169.254.0.1", "example.com"];
    assert_eq!(hosts.map(|host| is_typed_private(&url(host))), [true, true, true, true, false, false]);
}

#[tokio::test]
async fn a_name_is_judged_by_its_address_and_failures_are_told_apart() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    tokio::spawn(async move {
        while let Ok((mut socket, _)) = listener.accept().await {
            let _ = tokio::io::AsyncWriteExt::write_all(&mut socket, b"neither HTTP nor TLS\r\n\r\n").await;
            let _ = tokio::io::copy(&mut socket, &mut tokio::io::sink()).await;
        }
    });
    for (guard, scheme, reason) in [
        (Guard::default(), "http", Reason::PrivateAddress),
        (Guard::open(), "http", Reason::Connection),
        (Guard::open(), "https", Reason::Tls),
    ] {
        let request = guard.client().build().unwrap().get(format!("{scheme}://localhost:{port}/?key=secret"));
        let failure = explain(&request.send().await.unwrap_err());
        assert_eq!(failure.reason, reason, "{failure}");
        assert!(!failure.message.contains("secret"));
    }
}
