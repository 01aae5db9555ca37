//! The addresses that are not on the public internet, after IANA's special-purpose registries.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

crate::words! {
    pub(super) enum Range {
        Loopback = "loopback",
        Private = "private",
        LinkLocal = "link-local",
        Reserved = "reserved",
    }
}

impl Range {
    /// `None` for a public address.
    pub(super) fn of(address: IpAddr) -> Option<Range> {
        match address {
            IpAddr::V4(address) => of_v4(address),
            IpAddr::V6(address) => of_v6(address),
        }
    }
}

fn of_v4(address: Ipv4Addr) -> Option<Range> {
    match address.octets() {
        [127, ..] => Some(Range::Loopback),
        [10, ..] | [172, 16..=31, ..] | [192, 168, ..] | [100, 64..=127, ..] => Some(Range::Private),
        [169, 254, ..] => Some(Range::LinkLocal),
        [0, ..] | [192, 0, 0, _] | [198, 18..=19, ..] | [224..=255, ..] => Some(Range::Reserved),
        _ => address.is_documentation().then_some(Range::Reserved),
    }
}

fn of_v6(address: Ipv6Addr) -> Option<Range> {
    let carried = |high: u16, low: u16| of_v4(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)));
    match address.segments() {
        [0, 0, 0, 0, 0, 0, 0, 1] => Some(Range::Loopback),
        // Mapped, NAT64 and 6to4 addresses lead to the IPv4 address within them.
        [0, 0, 0, 0, 0, 0xffff, high, low] | [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            carried(high, low)
        }
        [0xfc00..=0xfdff | 0xfec0..=0xfeff, ..] => Some(Range::Private),
        [0xfe80..=0xfebf, ..] => Some(Range::LinkLocal),
        [0x2001, 0..=0x1ff | 0xdb8, ..] | [0x3fff, 0..=0xfff, ..] => Some(Range::Reserved),
        [0x2000..=0x3fff, ..] => None,
        _ => Some(Range::Reserved),
    }
}
