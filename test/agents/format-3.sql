SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA toolpack;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE toolpack.containers (
    number bigint NOT NULL,
    id text NOT NULL
);
ALTER TABLE toolpack.containers ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME toolpack.containers_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE toolpack.events (
    image bigint NOT NULL,
    seq bigint NOT NULL,
    "position" integer,
    at timestamp with time zone DEFAULT now() NOT NULL,
    body text NOT NULL
);
CREATE TABLE toolpack.format (
    version integer NOT NULL,
    feed uuid NOT NULL
);
CREATE TABLE toolpack.images (
    number bigint NOT NULL,
    id text NOT NULL,
    container_id text NOT NULL,
    session_id text NOT NULL,
    agent_id text,
    body text NOT NULL
);
ALTER TABLE toolpack.images ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME toolpack.images_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE toolpack.logs (
    session_id text NOT NULL,
    image bigint NOT NULL,
    writer bigint DEFAULT 0 NOT NULL,
    last_batch uuid,
    records integer DEFAULT 0 NOT NULL,
    events bigint DEFAULT 0 NOT NULL
);
CREATE TABLE toolpack.records (
    image bigint NOT NULL,
    seq integer NOT NULL,
    body text NOT NULL
);
INSERT INTO toolpack.containers OVERRIDING SYSTEM VALUE VALUES (1, 'shop');
INSERT INTO toolpack.format VALUES (3, '2cebb73d-a310-4c90-a8bf-4d2e70cef466');
INSERT INTO toolpack.images OVERRIDING SYSTEM VALUE VALUES (1, 'img_53092ab7bb6feee20c7e9c6402167dbd', 'shop', 'sess_ef05e1ea-cf2c-4da5-a55f-bbb9a04ae6f0', 'clerk', '{"record":{"containerId":"shop","imageId":"img_53092ab7bb6feee20c7e9c6402167dbd","sessionId":"sess_ef05e1ea-cf2c-4da5-a55f-bbb9a04ae6f0","name":"Clerk","createdAt":1798568577699,"updatedAt":1798568577699},"agent":{"agentId":"clerk","lifecycle":"running"},"state":{"coding-prompt":"stock.txt","tool-search":[]},"bookmark":{"records":7,"messages":4}}');
INSERT INTO toolpack.logs VALUES ('sess_ef05e1ea-cf2c-4da5-a55f-bbb9a04ae6f0', 1, 3, 'dddf2099-a961-4a44-b575-bd57628377ef', 15, 39);
INSERT INTO toolpack.records VALUES (1, 1, '{"type":"queued","entry":{"role":"user","content":[{"type":"text","text":"Count the stock"}]},"context":{},"turnId":"msg_c3d7c4920e34923961167513d240cecc","at":1798568577892}');
INSERT INTO toolpack.records VALUES (1, 2, '{"type":"started","turnId":"msg_c3d7c4920e34923961167513d240cecc","at":1798568577920}');
INSERT INTO toolpack.records VALUES (1, 3, '{"type":"entry","id":"msg_d3aab2b0-ce09-42b5-9212-0d10409c397d","entry":{"role":"assistant","content":[{"type":"tool_call","id":"call_1","name":"code.run","arguments":{"code":"return (await tools.count()).content"}}],"provider":"scripted","model":"scripted"},"usage":{"inputTokens":10,"outputTokens":5},"duration":6.983290000000125,"notesCalls":true,"turnId":"msg_c3d7c4920e34923961167513d240cecc","at":1798568577978}');
INSERT INTO toolpack.records VALUES (1, 4, '{"type":"began","callId":"call_1","turnId":"msg_c3d7c4920e34923961167513d240cecc","at":1798568578015}');
INSERT INTO toolpack.records VALUES (1, 5, '{"type":"entry","id":"msg_10b45be1-2fe9-4a86-9684-2d2d98930d41","entry":{"role":"tool","callId":"call_1","name":"code.run","content":"7 crates","isError":false},"duration":602.725265,"innerCalls":[{"name":"count","gist":"{}","isError":false}],"turnId":"msg_c3d7c4920e34923961167513d240cecc","at":1798568578608}');
INSERT INTO toolpack.records VALUES (1, 6, '{"type":"entry","id":"msg_5a54823e-34ac-4b36-80b0-71d41101bc24","entry":{"role":"assistant","content":[{"type":"text","text":"There are 7."}],"provider":"scripted","model":"scripted"},"usage":{"inputTokens":10,"outputTokens":5},"duration":0.8727390000001378,"turnId":"msg_c3d7c4920e34923961167513d240cecc","at":1798568578629}');
INSERT INTO toolpack.records VALUES (1, 7, '{"type":"ended","status":"completed","usage":{"inputTokens":20,"outputTokens":10},"turnId":"msg_c3d7c4920e34923961167513d240cecc","at":1798568578736}');
INSERT INTO toolpack.records VALUES (1, 8, '{"type":"queued","entry":{"role":"user","content":[{"type":"text","text":"Order more"}]},"context":{},"turnId":"msg_2feb54d3a8171032d75371e4a61921c6","at":1798568578840}');
INSERT INTO toolpack.records VALUES (1, 9, '{"type":"started","turnId":"msg_2feb54d3a8171032d75371e4a61921c6","at":1798568578911}');
INSERT INTO toolpack.records VALUES (1, 10, '{"type":"entry","id":"msg_33608841-ab6a-4359-a1b7-6b1a0641fd3c","entry":{"role":"assistant","content":[{"type":"text","text":"Ordered."}],"provider":"scripted","model":"scripted"},"usage":{"inputTokens":10,"outputTokens":5},"duration":4.566473000000087,"turnId":"msg_2feb54d3a8171032d75371e4a61921c6","at":1798568578960}');
INSERT INTO toolpack.records VALUES (1, 11, '{"type":"ended","status":"completed","usage":{"inputTokens":10,"outputTokens":5},"turnId":"msg_2feb54d3a8171032d75371e4a61921c6","at":1798568579012}');
INSERT INTO toolpack.records VALUES (1, 12, '{"type":"queued","entry":{"role":"user","content":[{"type":"text","text":"/compact the count"}]},"context":{},"compact":"the count","turnId":"msg_19b259af9a9bab75d5a8764d6d003e27","at":1798568579072}');
INSERT INTO toolpack.records VALUES (1, 13, '{"type":"started","turnId":"msg_19b259af9a9bab75d5a8764d6d003e27","at":1798568579172}');
INSERT INTO toolpack.records VALUES (1, 14, '{"type":"summary","standIns":[{"role":"user","content":[{"type":"text","text":"Order more"}]},{"role":"user","content":[{"type":"text","text":"[The conversation so far was replaced by these notes on it.]\nWe have 7 crates."}]}],"firstKept":"msg_33608841-ab6a-4359-a1b7-6b1a0641fd3c","turnId":"msg_19b259af9a9bab75d5a8764d6d003e27","at":1798568579273}');
INSERT INTO toolpack.records VALUES (1, 15, '{"type":"ended","status":"completed","usage":{"inputTokens":10,"outputTokens":5},"turnId":"msg_19b259af9a9bab75d5a8764d6d003e27","at":1798568579315}');
SELECT pg_catalog.setval('toolpack.containers_number_seq', 1, true);
SELECT pg_catalog.setval('toolpack.images_number_seq', 1, true);
ALTER TABLE ONLY toolpack.containers
    ADD CONSTRAINT containers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY toolpack.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (image, seq);
ALTER TABLE ONLY toolpack.images
    ADD CONSTRAINT images_id_key UNIQUE (id);
ALTER TABLE ONLY toolpack.images
    ADD CONSTRAINT images_pkey PRIMARY KEY (number);
ALTER TABLE ONLY toolpack.images
    ADD CONSTRAINT images_session_id_key UNIQUE (session_id);
ALTER TABLE ONLY toolpack.logs
    ADD CONSTRAINT logs_image_key UNIQUE (image);
ALTER TABLE ONLY toolpack.logs
    ADD CONSTRAINT logs_pkey PRIMARY KEY (session_id);
ALTER TABLE ONLY toolpack.records
    ADD CONSTRAINT records_pkey PRIMARY KEY (image, seq);
CREATE INDEX events_at_idx ON toolpack.events USING btree (at);
CREATE INDEX images_agent_id_idx ON toolpack.images USING btree (agent_id);
CREATE INDEX images_container_id_idx ON toolpack.images USING btree (container_id);
ALTER TABLE ONLY toolpack.events
    ADD CONSTRAINT events_image_fkey FOREIGN KEY (image) REFERENCES toolpack.images(number) ON DELETE CASCADE;
ALTER TABLE ONLY toolpack.images
    ADD CONSTRAINT images_container_id_fkey FOREIGN KEY (container_id) REFERENCES toolpack.containers(id);
ALTER TABLE ONLY toolpack.logs
    ADD CONSTRAINT logs_session_id_fkey FOREIGN KEY (session_id) REFERENCES toolpack.images(session_id) ON DELETE CASCADE;
ALTER TABLE ONLY toolpack.records
    ADD CONSTRAINT records_image_fkey FOREIGN KEY (image) REFERENCES toolpack.images(number) ON DELETE CASCADE;
