//! Real sockets with no reactors, so that any number of cores can be tried on any machine.

use super::{Listener, share};
use crate::error::Error;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};

type Groups = Vec<Vec<Listener>>;

/// As a successor of the engine that has `predecessor`, which still holds its sockets.
fn open(addresses: &[&str], predecessor: &Groups, reactors: usize) -> Result<Groups, Error> {
    let addresses: Vec<_> = addresses.iter().map(|address| address.parse().unwrap()).collect();
    Ok(super::open(&addresses, &[], predecessor.concat(), None, reactors)?.tcp)
}

/// Accepts all that is queued on `listeners`, and counts it.
fn accept_all(listeners: &[Listener]) -> usize {
    let queued = |listener: &Listener| listener.socket.incoming().map_while(Result::ok).count();
    listeners.iter().map(queued).sum()
}

/// How many of `visitors` new connections each reactor gets.
fn spread(groups: &Groups, reactors: usize, visitors: usize) -> Vec<usize> {
    let mut counts = vec![0; reactors];
    for _ in 0..visitors {
        let _visitor = TcpStream::connect(groups[0][0].address).unwrap();
        let taker = (0..reactors)
            .cycle()
            .find(|&reactor| accept_all(&share(groups, reactor, reactors)) > 0);
        counts[taker.unwrap()] += 1;
    }
    counts
}

#[test]
fn the_spread_is_even_after_any_change_in_the_number_of_cores() {
    // A quarter of this is more than five standard deviations.
    const EACH: usize = 500;
    let mut groups = Groups::new();
    for reactors in [4, 3, 3, 4, 5, 2, 1] {
        groups = open(&["127.0.0.1:0"], &groups, reactors).unwrap();
        let counts = spread(&groups, reactors, EACH * reactors);
        assert!(counts.iter().all(|count| count.abs_diff(EACH) < EACH / 4), "{counts:?}");
    }
}

#[test]
fn going_back_and_forth_stops_adding_sockets() {
    let mut groups = Groups::new();
    let mut sockets = Vec::new();
    for reactors in [4, 3, 4, 3, 4, 3, 4] {
        groups = open(&["127.0.0.1:0"], &groups, reactors).unwrap();
        sockets.push(groups[0].len());
    }
    assert_eq!(sockets, [4, 6, 8, 9, 12, 12, 12]);
}

#[test]
fn fewer_cores_accept_every_connection_that_was_queued() {
    let old = open(&["127.0.0.1:0"], &Groups::new(), 4).unwrap();
    let visitors: Vec<_> =
        (0..100).map(|_| TcpStream::connect(old[0][0].address).unwrap()).collect();
    let new = open(&["127.0.0.1:0"], &old, 3).unwrap();
    drop(old);
    let accepted: usize = (0..3).map(|reactor| accept_all(&share(&new, reactor, 3))).sum();
    assert_eq!(accepted, visitors.len());
}

#[test]
fn an_address_can_widen_and_narrow_on_its_port() {
    let mut groups = open(&["[::]:0"], &Groups::new(), 2).unwrap();
    let port = groups[0][0].address.port();
    let steps: [&[&str]; 6] =
        [&["127.0.0.1"], &["0.0.0.0"], &["[::]"], &["0.0.0.0"], &["0.0.0.0", "[::]"], &["[::]"]];
    for hosts in steps {
        let addresses: Vec<_> = hosts.iter().map(|host| format!("{host}:{port}")).collect();
        let addresses: Vec<_> = addresses.iter().map(String::as_str).collect();
        groups = open(&addresses, &groups, 2).unwrap();
        let visitor = TcpStream::connect(SocketAddr::from((Ipv4Addr::LOCALHOST, port)));
        assert!(visitor.is_ok() && accept_all(&groups.concat()) == 1, "{hosts:?}");
    }
}

#[test]
fn addresses_that_clash_are_refused_in_an_upgrade_too() {
    let old = open(&["127.0.0.1:0"], &Groups::new(), 1).unwrap();
    let kept = old[0][0].address.to_string();
    let wider = kept.replace("127.0.0.1", "0.0.0.0");
    assert!(open(&[&wider, &kept], &old, 1).is_err());
}

#[test]
fn reactors_share_a_socket_that_allows_no_siblings() {
    let exclusive = TcpListener::bind("127.0.0.1:0").unwrap();
    let activated = vec![vec![Listener::activated(exclusive, false).unwrap()]];
    let groups = open(&[], &activated, 3).unwrap();
    assert_eq!(groups[0].len(), 1);
    assert!((0..3).all(|reactor| share(&groups, reactor, 3).len() == 1));
}
