#!/usr/bin/env bash
# A Slurm of one node for the tests:  tests/slurm.sh FOLDER
# It prints `ready`, serves those whose SLURM_CONF is FOLDER/slurm.conf, and ends with its standard input.
# It needs root, and has its own key and ports on 127.0.0.1.
set -euo pipefail
folder=$(realpath "$1")
PATH=$PATH:/usr/sbin

# The daemons bind to the address of the host's name. No process outlives the first of its namespace.
if (($$ != 1)); then
    exec unshare --uts --pid --mount-proc --kill-child "$0" "$folder"
fi
hostname localhost

free_port() {
    local port
    while port=$((20000 + RANDOM % 10000)) && grep -qs ":$(printf %04X $port) " /proc/net/tcp /proc/net/tcp6; do :; done
    echo "$port"
}

export SLURM_CONF=$folder/slurm.conf
mkdir "$folder"/{state,spool}
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$(free_port)
SlurmdPort=$(free_port)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$folder/munge.socket
SlurmUser=root
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
MessageTimeout=60
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
MaxArraySize=11
GresTypes=gpu,lscratch
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=100 Gres=gpu:a100:2,lscratch:100
PartitionName=only Nodes=localhost Default=YES State=UP
PartitionName=other Nodes=localhost State=UP
END
# Two empty files stand in for the cards, which can be asked for but not used.
touch "$folder"/card{0,1}
cat >"$folder/gres.conf" <<END
Name=gpu Type=a100 File=$folder/card[0-1]
Name=lscratch Count=100 Flags=CountOnly
END

mungekey --create --keyfile="$folder/munge.key"
munged --force --key-file="$folder/munge.key" --socket="$folder/munge.socket" --pid-file="$folder/munge.pid" \
    --log-file="$folder/munge.log" --seed-file="$folder/munge.seed" 2>"$folder/munged.log"
slurmctld -D >"$folder/slurmctld.log" 2>&1 &
slurmd -D -N localhost >"$folder/slurmd.log" 2>&1 &
until [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]]; do
    if (($(jobs -rp | wc -l) < 2 || SECONDS > 200)); then
        tail "$folder"/*.log >&2
        exit 1
    fi
    sleep 0.1
done
echo ready
read -r _ || true
