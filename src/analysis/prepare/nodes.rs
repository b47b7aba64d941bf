//! Finds which node each stream was written on.
//!
//! A static pod's name or a journal's host says so outright. Otherwise a folder is one node's, unless what lies in it
//! cannot be: two names, or two apiservers or members of etcd at once. Such a folder is taken apart, and the pieces
//! that share a name or an address are put together again.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;

use crate::{
    model::{
        Component, Entries, Field, NodeId, Role, ServerId, Stream, StreamId, Tag,
        node::{self, Node, ONE_FOR_EACH_NODE},
    },
    time::{SECOND, Span, Time},
};

/// A process that finds its port taken is gone sooner than this.
const SIDE_BY_SIDE: Time = 10 * SECOND;

/// What one stream shows of its node.
struct Sign<'a> {
    stream: StreamId,
    component: Component,
    server: ServerId,
    span: Option<Span>,
    name: Option<String>,
    /// What a shared log says of it.
    declared: Option<&'a str>,
    addresses: BTreeSet<String>,
    /// What its file's name says besides the component: the `cp-1` of `etcd-cp-1.0.log`. It may be no node, so it only
    /// puts together what other signs have taken apart.
    hint: String,
    /// Its folders, and then its file.
    path: Vec<&'a str>,
}

/// Streams that are taken to be one node's.
struct Group<'a>(Vec<&'a Sign<'a>>);

/// `spans` are by stream. Copies of one log already share their server.
#[inline(never)]
pub(super) fn place(entries: &mut Entries, spans: &[Option<Span>]) {
    let signs = signs(entries, spans);
    let groups = find_groups(Group(signs.iter().collect()), 0);
    let nodes = groups.iter().map(Group::node).collect();
    let mut places = vec![NodeId::default(); entries.streams.len()];
    for (index, group) in groups.iter().enumerate() {
        group.0.iter().for_each(|sign| places[sign.stream.index()] = NodeId::at(index));
    }
    entries.nodes = nodes;
    entries.streams.iter_mut().zip(places).for_each(|(stream, node)| stream.node = node);
}

fn signs<'a>(entries: &'a Entries, spans: &[Option<Span>]) -> Vec<Sign<'a>> {
    let hosts = labels_of_hosts(entries);
    let sign = |(index, stream): (usize, &'a Stream)| {
        let source = entries.source(stream);
        let name = name_of_node(entries, stream, &hosts);
        Sign {
            stream: StreamId::at(index),
            component: stream.component,
            server: stream.server,
            span: spans[index],
            addresses: name.iter().filter(|name| is_address(name)).cloned().collect(),
            name,
            declared: Some(source.node.as_str()).filter(|node| !node.is_empty()),
            hint: without_component(source.file.rsplit(['/', '\\']).next().unwrap_or_default()),
            path: source.file.split(['/', '\\']).collect(),
        }
    };
    let mut signs: Vec<_> = entries.streams.iter().enumerate().map(sign).collect();
    if signs.len() > 1 {
        for entry in &entries.all {
            let fact = entries.fact(entry);
            if matches!(fact.role, Role::Advertise | Role::Member) {
                let hosts = fact.get(Field::Address).split([' ', ',']).map(|url| node::host_of(url.trim_matches('"')));
                let hosts = hosts.filter(|host| !host.is_empty() && !node::is_local(host));
                signs[entry.stream.index()].addresses.extend(hosts.map(node::short_name));
            }
        }
    }
    signs
}

/// The labels that must be hosts, whatever they sound like, since more than one pod's lines carry them.
fn labels_of_hosts(entries: &Entries) -> BTreeSet<&str> {
    let mut writers = BTreeMap::new();
    let mut hosts = BTreeSet::new();
    for stream in &entries.streams {
        let label = entries.source(stream).replica();
        let first = *writers.entry(label).or_insert(stream.component);
        if first != stream.component || stream.component.is_host() || stream.component == Component::Kubelet {
            hosts.insert(label);
        }
    }
    hosts
}

fn name_of_node(entries: &Entries, stream: &Stream, hosts: &BTreeSet<&str>) -> Option<String> {
    let source = entries.source(stream);
    if !source.node.is_empty() {
        return source.node.split_once(' ').map(|(_, name)| name.into());
    }
    let label = source.replica();
    let of_static_pod = label.strip_prefix(stream.component.name()).and_then(|rest| rest.strip_prefix('-'));
    // A shared log has a file's name where its sender had no label, and names the node if there were several.
    let is_shared = source.clock.declared.is_some();
    let name = match of_static_pod {
        _ if is_shared || stream.component == Component::Audit => return None,
        _ if hosts.contains(label) && Tag::named(label) != Tag::APISERVER => label,
        Some(rest) if !is_made_up_by_a_controller(rest) => rest,
        None if Tag::named(label) == Tag::Unnamed => label,
        _ => return None,
    };
    Some(node::short_name(name)).filter(|name| !name.is_empty() && !node::is_local(name) && !name.contains('/'))
}

/// A hosted control plane's pods end in a StatefulSet's number, or in a Deployment's two hashes.
fn is_made_up_by_a_controller(suffix: &str) -> bool {
    let is_hash = |word: &str| word.bytes().all(|byte| b"bcdfghjklmnpqrstvwxz2456789".contains(&byte));
    let is_of_deployment =
        suffix.split_once('-').is_some_and(|(set, pod)| pod.len() == 5 && is_hash(set) && is_hash(pod));
    is_of_deployment || suffix.parse::<u32>().is_ok()
}

/// A file's or a folder's name, without its endings and the component that it names.
fn without_component(name: &str) -> String {
    const WORDS: [&str; 10] =
        ["kube", "api", "apiserver", "server", "etcd", "controller", "manager", "scheduler", "kubelet", "journal"];
    let stem = name.split('.').next().filter(|stem| stem.parse::<u32>().is_err()).unwrap_or_default();
    stem.split(['-', '_']).filter(|word| !WORDS.contains(word)).collect::<Vec<_>>().join("-")
}

fn is_address(name: &str) -> bool {
    name.parse::<std::net::IpAddr>().is_ok()
}

/// All of the group have the same first `depth` parts of their paths.
fn find_groups(group: Group, depth: usize) -> Vec<Group> {
    if group.can_be_one_node() {
        return vec![group];
    }
    let mut parts = Vec::new();
    if group.0.iter().any(|sign| sign.path.len() > depth) {
        let mut by_folder = IndexMap::<_, Vec<_>>::new();
        group.0.iter().for_each(|&sign| by_folder.entry(sign.path.get(depth)).or_default().push(sign));
        parts.extend(by_folder.into_values().flat_map(|signs| find_groups(Group(signs), depth + 1)));
    } else {
        let mut by_server = IndexMap::<_, Vec<_>>::new();
        for &sign in &group.0 {
            let server = sign.declared.is_none().then_some(sign.server);
            by_server.entry((sign.declared, server, &sign.name)).or_default().push(sign);
        }
        parts.extend(by_server.into_values().map(Group));
    }
    unite(parts, depth)
}

/// Puts together the parts that show the same name or address. A part with neither can have the name in its path.
fn unite(mut parts: Vec<Group>, depth: usize) -> Vec<Group> {
    parts.sort_by_key(|part| part.name().is_none());
    let mut groups: Vec<Group> = Vec::new();
    let mut by_host = BTreeMap::<&str, Vec<usize>>::new();
    for part in parts {
        let mut candidates: Vec<usize> = part.hosts().filter_map(|host| by_host.get(host)).flatten().copied().collect();
        if part.name().is_none() {
            let named = by_host.iter().filter(|(host, _)| part.0.iter().all(|sign| sign.has_in_path(host, depth)));
            candidates.extend(named.max_by_key(|(host, _)| host.len()).into_iter().flat_map(|(_, groups)| groups));
        }
        let fellow = candidates.into_iter().find(|&at| groups[at].can_take(&part));
        let at = fellow.unwrap_or(groups.len());
        for host in part.hosts() {
            let known = by_host.entry(host).or_default();
            if !known.contains(&at) {
                known.push(at);
            }
        }
        match fellow {
            Some(at) => groups[at].0.extend(part.0),
            None => groups.push(part),
        }
    }
    groups
}

impl Sign<'_> {
    /// As whole words, in `cp-1/etcd.log` or `etcd-cp-1.log`.
    fn has_in_path(&self, host: &str, depth: usize) -> bool {
        let is_in = |part: &&str| {
            let is_edge = |char: Option<char>| char.is_none_or(|char| !char.is_ascii_alphanumeric());
            let is_word =
                |at: usize| is_edge(part[..at].chars().next_back()) && is_edge(part[at + host.len()..].chars().next());
            part.match_indices(host).any(|(at, _)| is_word(at))
        };
        self.path.iter().skip(depth).any(is_in)
    }

    fn folder(&self) -> &[&str] {
        &self.path[..self.path.len() - 1]
    }

    /// Whether the two paths part where machines are numbered, as `cp-1/etcd.log` and `cp-2/api.log` do.
    fn is_numbered_apart(&self, other: &Self) -> bool {
        let parting = self.path.iter().zip(&other.path).find(|(own, others)| own != others);
        parting.is_some_and(|(own, others)| {
            let names = [own, others].map(|part| without_component(part));
            let letters = |name: &str| name.replace(|char: char| char.is_ascii_digit(), "");
            names[0] != names[1] && letters(&names[0]) == letters(&names[1])
        })
    }

    /// Whether the two are servers that one machine cannot both have run.
    fn excludes(&self, other: &Self) -> bool {
        // A node that keeps its name, or its files' names, can still change its address.
        let both_have_addresses = !self.addresses.is_empty() && !other.addresses.is_empty();
        let has_other_address = (self.name.is_none() || other.name.is_none())
            && both_have_addresses
            && self.addresses.is_disjoint(&other.addresses);
        // etcd may have a network of its own.
        if self.component != other.component {
            return has_other_address && self.is_numbered_apart(other);
        }
        if self.server == other.server {
            return false;
        }
        if has_other_address && (self.folder() != other.folder() || self.hint != other.hint) {
            return true;
        }
        let Some((one, another)) = self.span.zip(other.span) else { return false };
        let overlap = one.end.min(another.end) - one.start.max(another.start);
        overlap >= SIDE_BY_SIDE && 2 * overlap >= one.length().min(another.length())
    }
}

impl<'a> Group<'a> {
    /// Talos calls a node by its address, and its pods by its name.
    fn name(&self) -> Option<&'a str> {
        self.names().min_by_key(|name| is_address(name))
    }

    fn names(&self) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter_map(|sign| sign.name.as_deref())
    }

    fn declared(&self) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter_map(|sign| sign.declared)
    }

    fn hosts(&self) -> impl Iterator<Item = &'a str> {
        self.names().chain(self.0.iter().flat_map(|sign| &sign.addresses).map(String::as_str)).chain(self.hint())
    }

    /// The one that all its files have, if nothing names it.
    fn hint(&self) -> Option<&'a str> {
        let hint = &self.0.first()?.hint;
        (!hint.is_empty() && self.0.iter().all(|sign| sign.hint == *hint && sign.name.is_none())).then_some(hint)
    }

    fn servers(&self) -> impl Iterator<Item = &'a Sign<'a>> {
        self.0.iter().copied().filter(|sign| ONE_FOR_EACH_NODE.contains(&sign.component))
    }

    fn can_be_one_node(&self) -> bool {
        let name = self.name();
        let declared = self.declared().next();
        if self.names().any(|other| Some(other) != name) || self.declared().any(|other| Some(other) != declared) {
            return false;
        }
        let servers: Vec<_> = self.servers().collect();
        servers.iter().enumerate().all(|(at, sign)| !servers[..at].iter().any(|other| sign.excludes(other)))
    }

    fn can_take(&self, other: &Self) -> bool {
        let names = self.name().zip(other.name());
        let is_named_otherwise =
            names.is_some_and(|(one, another)| one != another && is_address(one) == is_address(another));
        let are_declared = self.declared().next().is_some() && other.declared().next().is_some();
        !is_named_otherwise
            && !are_declared
            && !self.servers().any(|own| other.servers().any(|sign| own.excludes(sign)))
    }

    fn node(&self) -> Node {
        let mut path = self.0.first().map_or(&[][..], |sign| &sign.path);
        for sign in &self.0 {
            path = &path[..path.iter().zip(&sign.path).take_while(|(one, other)| one == other).count()];
        }
        // Files side by side in one folder have no path of their own.
        let is_flat = self.0.iter().all(|sign| sign.folder() == path);
        let address = self.0.iter().find_map(|sign| sign.addresses.first()).map(String::as_str);
        let own_part = self.declared().next().or(self.hint().or(address).filter(|_| is_flat && self.name().is_none()));
        Node {
            name: self.name().map(String::from),
            path: path.iter().copied().chain(own_part).collect::<Vec<_>>().join("/"),
            addresses: self.0.iter().flat_map(|sign| sign.addresses.iter().cloned()).collect(),
            components: self.0.iter().map(|sign| sign.component).collect(),
        }
    }
}
